#include <kassay_entry.h>
extern "C" void __kassay_entry(const KassayArgument *arguments) { launch((float *)arguments[0].address); }
