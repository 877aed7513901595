extern "C" void __kassay_entry(const KassayArgument *arguments) {
    solve((const float *)arguments[0].address, (float *)arguments[1].address, arguments[2].integer,
          arguments[3].integer);
}
