x(0ra
 #0 0x10 (/b.so+0x10)z(
c#!2"_Z1fv2/a.apk!b.so8€ Babcd‚%!""_Z1fv2/a.apk!b.so8€ Babcd‚($t""_Z1fv2/a.apk!b.so8€ Babcd