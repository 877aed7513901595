/* Calls a whole program's main as a shell would, with no arguments. */
char __kassay_program[] = "program";
char *__kassay_words[] = {__kassay_program, nullptr};
::main(1, __kassay_words);
