#pragma once

namespace std {

struct nullopt_t {
    explicit constexpr nullopt_t(int) {}
};
constexpr nullopt_t nullopt(0);

/* Holds a T() when it is empty, which keeps it trivial to copy and destroy wherever T is. */
template <class T>
class optional {
    T held{};
    bool is_set = false;

public:
    using value_type = T;

    constexpr optional() = default;
    constexpr optional(nullopt_t) {}
    template <class U = T, enable_if_t<is_convertible_v<U, T> && !is_same_v<decay_t<U>, optional>, int> = 0>
    constexpr optional(U &&value) : held(std::forward<U>(value)), is_set(true) {}

    constexpr bool has_value() const {
        return is_set;
    }
    constexpr explicit operator bool() const {
        return is_set;
    }
    constexpr T &operator*() {
        return held;
    }
    constexpr const T &operator*() const {
        return held;
    }
    constexpr T *operator->() {
        return &held;
    }
    constexpr const T *operator->() const {
        return &held;
    }

    constexpr T &value() {
        if (!is_set)
            __kassay_throw("bad optional access");
        return held;
    }
    constexpr const T &value() const {
        return const_cast<optional *>(this)->value();
    }
    template <class U = T>
    constexpr T value_or(U &&fallback) const {
        return is_set ? held : static_cast<T>(fallback);
    }

    void reset() {
        *this = optional();
    }
    template <class... Arguments>
    T &emplace(Arguments &&...arguments) {
        return *(*this = T(std::forward<Arguments>(arguments)...));
    }

    friend constexpr bool operator==(const optional &left, nullopt_t) {
        return !left.is_set;
    }
    friend constexpr bool operator!=(const optional &left, nullopt_t) {
        return left.is_set;
    }
    friend constexpr bool operator==(const optional &left, const T &right) {
        return left.is_set && left.held == right;
    }
    friend constexpr bool operator!=(const optional &left, const T &right) {
        return !(left == right);
    }
};

template <class T>
constexpr optional<T> make_optional(T value) {
    return std::move(value);
}

} // namespace std
