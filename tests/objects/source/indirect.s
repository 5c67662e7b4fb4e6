# One function with one inlined call, whose length and line have DW_FORM_indirect.
    .text
    .type outer, @function
outer:
    .fill 32, 1, 0x90
    .size outer, 32

    .section .debug_abbrev, "", @progbits
    .byte 1, 0x11, 1, 0x11, 0x01, 0x12, 0x0b, 0, 0
    .byte 2, 0x2e, 1, 0x03, 0x08, 0x11, 0x01, 0x12, 0x16, 0, 0
    .byte 3, 0x1d, 0, 0x03, 0x08, 0x11, 0x01, 0x12, 0x16, 0x3b, 0x16, 0, 0
    .byte 0

    .section .debug_info, "", @progbits
    .long 2f - 1f
1:  .short 4
    .long 0
    .byte 8
    .byte 1
    .quad outer
    .byte 32
    .byte 2
    .asciz "outer"
    .quad outer
    .byte 0x05, 32, 0  # DW_FORM_data2
    .byte 3
    .asciz "inlined_by_hand"
    .quad outer + 8
    .byte 0x0f, 8  # DW_FORM_udata
    .byte 0x0b, 9  # DW_FORM_data1
    .byte 0, 0
2:
