/* Output streams. They show strings and numbers, and ignore other values and all formatting. */
#pragma once

#include "std/stdexcept.h"

namespace std {

using streamsize = long;

struct ios_base {
    enum fmtflags {
        boolalpha,
        dec,
        defaultfloat,
        fixed,
        floatfield,
        hex,
        left,
        right,
        scientific,
        showpoint
    };
    static bool sync_with_stdio(bool = true) {
        return true;
    }
    streamsize precision(streamsize = 0) {
        return 6;
    }
    streamsize width(streamsize = 0) {
        return 0;
    }
    void setf(fmtflags, fmtflags = floatfield) {}
};
using ios = ios_base;

class ostream : public ios_base {
protected:
    string *kept = nullptr; /* The text of a string stream. */

    __noinline__ void put(const char *format, const void *value) {
        size_t size = __kassay_format(nullptr, 0, format, value);
        char *text = (char *)malloc(size + 1);
        __kassay_format(text, size + 1, format, value);
        if (kept)
            *kept += text;
        else
            __kassay_print(text, size);
        free(text);
    }

public:
    template <class T>
    ostream &operator<<(const T &value) {
        if constexpr (is_same_v<T, string>)
            return *this << value.c_str();
        kassay::with_format(value, [&](const char *format, auto shown) { put(format, &shown); });
        return *this;
    }
    ostream &flush() {
        return *this;
    }
};

class ostringstream : public ostream {
    string text;

public:
    ostringstream() {
        kept = &text;
    }
    ostringstream(const ostringstream &) = delete;
    string str() const {
        return text;
    }
    void str(const string &replacement) {
        text = replacement;
    }
};
using stringstream = ostringstream;

static ostream cout, cerr, clog;

struct __manipulator {};
constexpr char endl = '\n';
constexpr __manipulator flush, boolalpha, dec, defaultfloat, fixed, hex, left, right, scientific, showpoint;
inline __manipulator setfill(char) {
    return {};
}
inline __manipulator setprecision(int) {
    return {};
}
inline __manipulator setw(int) {
    return {};
}

} // namespace std
