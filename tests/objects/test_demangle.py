import pytest

from tests.support.programs import llvm, run
from tracesym.objects.demangle import demangle, shorten, without_build_details


@pytest.mark.parametrize("name", ["main", "_Znonsense", "_Rnonsense", "a.b.c", "i"])
def test_what_is_not_mangled_is_left_alone(name):
    assert demangle(name) == name


def test_a_versioned_symbol_is_printed_as_llvm_symbolizer_prints_it():
    assert demangle("_ZNSi6ignoreEl") == "std::istream::ignore(long)"
    assert demangle("_ZNSi6ignoreEl@GLIBCXX_3.4") == "_ZNSi6ignoreEl@GLIBCXX_3.4"


@pytest.mark.parametrize(
    ("full", "short"),
    [
        ("main", "main"),
        ("helper.cold", "helper.cold"),
        ("f(int) (.cold)", "f"),
        ("ns::name[abi:cxx11](int)", "ns::name"),
        ("helper.cfi", "helper"),
        ("helper.specialized.2.llvm.81", "helper"),
        ("foo.isra.0.llvm.12", "foo.isra.0"),
        ("foo.cold.1.llvm.12", "foo.cold.1"),
        ("helper.__part.1", "helper"),
        ("shop::Card::Settle() const", "shop::Card::Settle"),
        ("shop::Pool<shop::Order, 100>::Grow()", "shop::Pool::Grow"),
        ("shop::(anonymous namespace)::Worker(int)", "shop::(anonymous namespace)::Worker"),
        ("(anonymous namespace)::F<int>::g()", "(anonymous namespace)::F::g"),
        ("unsigned long std::max<unsigned long>(unsigned long const&)", "std::max"),
        ("std::vector<int> const& ns::get<void (*)(int)>(int) const &", "ns::get"),
        ("decltype(fp(1)) ns::call<F>(F)", "ns::call"),
        ("main::$_0::operator()(int) const", "main::$_0::operator()"),
        ("f(int)::'lambda'(int)::operator()(int) const", "f::'lambda'::operator()"),
        ("A::f() const::Local::g<int>()", "A::f::Local::g"),
        ("operator new[](unsigned long)", "operator new[]"),
        ("bool ns::operator<<int>(A<int>, A<int>)", "ns::operator<"),
        ("S& ns::operator<<<char>(S&, char)", "ns::operator<<"),
        ("A<int>::operator->() const", "A::operator->"),
        ("A::operator unsigned long() const", "A::operator unsigned long"),
        ("non-virtual thunk to A::f()", "non-virtual thunk to A::f"),
        ("com.example.Foo.<init>", "com.example.Foo.<init>"),
        ("ledger::journal::h0123456789abcdef (.llvm.42)", "ledger::journal"),
        ("alloc::vec::Vec$LT$T$C$A$GT$::push::h0123456789abcdef", "alloc::vec::Vec::push"),
        (
            "ledger::main::_$u7b$$u7b$closure$u7d$$u7d$::h0123456789abcdef",
            "ledger::main::{{closure}}",
        ),
        (
            "_$LT$ledger..Savings$u20$as$u20$ledger..Account$GT$::open::h0123456789abcdef",
            "<ledger::Savings as ledger::Account>::open",
        ),
        (
            "<alloc::vec::Vec<u8> as core::Drop>::drop::<fn() -> u8>",
            "<alloc::vec::Vec as core::Drop>::drop",
        ),
    ],
)
def test_short_names(full, short):
    assert shorten(full) == short


@pytest.mark.parametrize("name", ["_ZN3foo3barEv$" + "0a" * 16, "__dl__ZN3foo3barEv"])
def test_decorated_names(name):
    assert demangle(name) == "foo::bar()"


@pytest.mark.parametrize(
    ("name", "stable"),
    [
        ("f.cfi", "f"),
        ("f.part.0.llvm.77", "f"),
        ("f.specialized.3", "f"),
        ("f[abi:ne190000](int) (.__part.2)", "f(int)"),
        ("com.x.Upload.part", "com.x.Upload.part"),
    ],
)
def test_what_changes_from_build_to_build_is_dropped(name, stable):
    assert without_build_details(name) == stable


def test_a_name_with_many_back_references_is_demangled_as_llvm_does():
    name = "_Z1f1AIiiE" + "S0_" * 400
    assert demangle(name) == run(llvm("llvm-cxxfilt"), name).stdout.strip() != name
