/* Launchers use strings for messages, so this one is built to compile fast: one function copies bytes, and
 * nothing is freed before the launcher's whole heap is. */
#pragma once

#include "std/cstdint.h"
#include "std/cstdio.h"
#include "std/function_objects.h"
#include "std/sequence.h"

namespace kassay {

__noinline__ inline char *join_strings(const char *left, const char *right) {
    const char *both[] = {left, right};
    size_t capacity = __kassay_format(nullptr, 0, "%s%s", both) + 1;
    char *joined = (char *)malloc(capacity);
    __kassay_format(joined, capacity, "%s%s", both);
    return joined;
}

/* Calls `print` with the printf format of a value that streams can show, and the value as that wants it. */
template <class T, class Print>
void with_format(const T &value, Print print) {
    if constexpr (std::is_convertible_v<const T &, const char *>)
        print("%s", (const char *)value);
    else if constexpr (std::is_same_v<T, char>)
        print("%c", (long long)value);
    else if constexpr (std::is_integral_v<T> || std::is_enum_v<T>)
        print(std::is_unsigned_v<T> ? "%llu" : "%lld", (long long)value);
    else if constexpr (std::is_floating_point_v<T>)
        print("%g", (double)value);
}

} // namespace kassay

namespace std {

class string {
    char *bytes = const_cast<char *>("");

    string(const char *left, const char *right, int) : bytes(kassay::join_strings(left, right)) {}

public:
    static constexpr size_t npos = ~size_t(0);

    string() = default;
    string(const char *text) : string(text, "", 0) {}
    string(size_t count, char character) : bytes((char *)memset(calloc(count + 1, 1), character, count)) {}
    string(const char *text, size_t count) : bytes((char *)memcpy(calloc(count + 1, 1), text, count)) {}
    string(const string &other) : string(other.bytes) {}

    string &operator=(const string &other) {
        bytes = string(other).bytes;
        return *this;
    }

    const char *c_str() const {
        return bytes;
    }
    const char *data() const {
        return bytes;
    }
    char *data() {
        return bytes;
    }
    size_t size() const {
        return strlen(bytes);
    }
    size_t length() const {
        return size();
    }

    friend string operator+(const string &left, const string &right) {
        return {left.bytes, right.bytes, 0};
    }
    friend string operator+(const string &left, const char *right) {
        return {left.bytes, right, 0};
    }
    friend string operator+(const char *left, const string &right) {
        return {left, right.bytes, 0};
    }
    friend string operator+(const string &left, char right) {
        return left + string(1, right);
    }
    template <class Tail>
    string &operator+=(const Tail &tail) {
        return *this = *this + tail;
    }
    string &append(const string &tail) {
        return *this += tail;
    }
    void push_back(char character) {
        *this += character;
    }
    void clear() {
        *this = string();
    }
    void reserve(size_t) {}
    int compare(const string &other) const {
        return strcmp(bytes, other.bytes);
    }

    string substr(size_t start = 0, size_t count = npos) const {
        if (start > size())
            __kassay_throw("substr(): the start is out of range");
        return string(bytes + start, std::min(count, size() - start));
    }

    size_t find(const string &needle, size_t start = 0) const {
        for (size_t at = start, last = size(), count = needle.size(); at + count <= last; at++)
            if (strncmp(bytes + at, needle.bytes, count) == 0)
                return at;
        return npos;
    }

    KASSAY_SEQUENCE(string, char, )
};

template <>
struct hash<string> {
    size_t operator()(const string &text) const {
        size_t sum = 0;
        for (char character : text)
            sum = sum * 131 + character;
        return sum;
    }
};

template <class T, enable_if_t<is_convertible_v<T, double>, int> = 0>
string to_string(T number) {
    char text[32];
    auto print = [&](const char *format, auto value) {
        __kassay_format(text, sizeof text, is_floating_point_v<T> ? "%f" : format, &value);
    };
    kassay::with_format(+number, print);
    return text;
}

inline int stoi(const string &digits) {
    return atoi(digits.c_str());
}
inline long stol(const string &digits) {
    return atol(digits.c_str());
}

} // namespace std
