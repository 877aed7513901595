extern "C" void __kassay_entry(const KassayArgument *arguments) {
    kassay::deliver(forward(kassay::tensor(arguments[0]), arguments[3].integer));
}
