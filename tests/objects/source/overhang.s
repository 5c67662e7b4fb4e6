# A function with two nested inlined calls. The inner call runs on past the end of the outer one.
    .text
    .type host, @function
host:
    .fill 32, 1, 0x90
    .size host, 32

    .section .debug_abbrev, "", @progbits
    .byte 1, 0x11, 1, 0x11, 0x01, 0x12, 0x0b, 0, 0
    .byte 2, 0x2e, 1, 0x03, 0x08, 0x11, 0x01, 0x12, 0x0b, 0, 0
    .byte 3, 0x1d, 1, 0x03, 0x08, 0x11, 0x01, 0x12, 0x0b, 0x01, 0x13, 0, 0
    .byte 4, 0x1d, 0, 0x03, 0x08, 0x11, 0x01, 0x12, 0x0b, 0, 0
    .byte 0

    .section .debug_info, "", @progbits
.Lunit:
    .long .Lend - .Lversion
.Lversion:
    .short 4
    .long 0
    .byte 8
    .byte 1
    .quad host
    .byte 32
    .byte 2
    .asciz "host"
    .quad host
    .byte 32
    .byte 3
    .asciz "outer"
    .quad host + 8
    .byte 8
    .long .Lsibling - .Lunit
    .byte 4
    .asciz "inner"
    .quad host + 12
    .byte 12
    .byte 0
.Lsibling:
    .byte 0, 0
.Lend:
