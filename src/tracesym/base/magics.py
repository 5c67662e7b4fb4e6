"""The bytes that programs and symbol files start with. Such a file is never overwritten."""

ELF = b"\x7fELF"
UTF16_BREAKPAD = "\ufeffMODULE ".encode("utf-16le"), "\ufeffMODULE ".encode("utf-16be")
BREAKPAD = b"MODULE ", b"\xef\xbb\xbfMODULE ", *UTF16_BREAKPAD
MACHO_32, MACHO_64 = b"\xce\xfa\xed\xfe", b"\xcf\xfa\xed\xfe"
UNIVERSAL_32, UNIVERSAL_64 = b"\xca\xfe\xba\xbe", b"\xca\xfe\xba\xbf"
MACHO = MACHO_32, MACHO_64, UNIVERSAL_32, UNIVERSAL_64
PDB = b"Microsoft C/C++ MSF"
WINDOWS_PROGRAM = b"MZ\x90\0", b"MZx\0"
PROGRAMS_AND_SYMBOLS = ELF, *BREAKPAD, *MACHO, PDB, *WINDOWS_PROGRAM
