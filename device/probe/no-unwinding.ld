/* The stock probe aborts on a panic and cancels no thread, so it has no use for a third of a megabyte
   of tables to unwind with. Those of the start-up files mark the section's ends, and stay. */
SECTIONS { /DISCARD/ : { EXCLUDE_FILE(*crt*.o) *(.eh_frame .gcc_except_table*) } } INSERT AFTER .text;
