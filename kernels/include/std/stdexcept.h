#pragma once

#include "std/string.h"

namespace std {

/* An exception ends the launcher in the expression that makes it, so it can borrow its message. */
class exception {
    const char *message;

public:
    explicit exception(const char *message = "std::exception") : message(message) {}
    explicit exception(const string &message) : message(message.c_str()) {}
    virtual const char *what() const noexcept {
        return message;
    }
};

#define KASSAY_EXCEPTION(name, base)                                                                         \
    struct name : base {                                                                                     \
        using base::base;                                                                                    \
    };
KASSAY_EXCEPTION(bad_alloc, exception)
KASSAY_EXCEPTION(logic_error, exception)
KASSAY_EXCEPTION(domain_error, logic_error)
KASSAY_EXCEPTION(invalid_argument, logic_error)
KASSAY_EXCEPTION(length_error, logic_error)
KASSAY_EXCEPTION(out_of_range, logic_error)
KASSAY_EXCEPTION(runtime_error, exception)
KASSAY_EXCEPTION(overflow_error, runtime_error)
KASSAY_EXCEPTION(range_error, runtime_error)
#undef KASSAY_EXCEPTION

} // namespace std
