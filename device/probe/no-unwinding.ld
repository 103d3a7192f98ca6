/* The stock probe aborts on a panic, so it has no use for a quarter of a megabyte of tables to
   unwind with. The C library's own are left alone. */
SECTIONS { /DISCARD/ : { *eddylab_probe*.o(.eh_frame .gcc_except_table*) } } INSERT AFTER .text;
