#pragma once

#include "std/string.h"
#include "std/tuple.h"

namespace kassay {

/* What both smart pointers do with the pointer that they hold. */
template <class T>
class PointerHolder {
protected:
    using Item = std::remove_extent_t<T>;
    Item *held = nullptr;

public:
    Item *get() const {
        return held;
    }
    Item *operator->() const {
        return held;
    }
    decltype(auto) operator*() const {
        return *held;
    }
    decltype(auto) operator[](size_t index) const {
        return held[index];
    }
    explicit operator bool() const {
        return held;
    }
    bool operator==(nullptr_t) const {
        return !held;
    }
    bool operator!=(nullptr_t) const {
        return held;
    }
};

} // namespace kassay

namespace std {

template <class T>
T *addressof(T &value) {
    return __builtin_addressof(value);
}

template <class T>
struct default_delete {
    void operator()(remove_extent_t<T> *pointer) const {
        if constexpr (is_array_v<T>)
            delete[] pointer;
        else
            delete pointer;
    }
};

template <class T, class Deleter = default_delete<T>>
class unique_ptr : public kassay::PointerHolder<T> {
    using Item = remove_extent_t<T>;
    Deleter deleter{};

public:
    unique_ptr(nullptr_t = nullptr) {}
    explicit unique_ptr(Item *pointer) {
        this->held = pointer;
    }
    unique_ptr(Item *pointer, Deleter deleter) : deleter(deleter) {
        this->held = pointer;
    }
    unique_ptr(unique_ptr &&other) : unique_ptr(other.release(), other.deleter) {}
    template <class Derived>
    unique_ptr(unique_ptr<Derived> &&other) : unique_ptr(other.release()) {}
    ~unique_ptr() {
        reset();
    }

    unique_ptr &operator=(unique_ptr &&other) {
        reset(other.release());
        return *this;
    }

    Item *release() {
        return std::exchange(this->held, nullptr);
    }
    void reset(Item *pointer = nullptr) {
        if (Item *old = std::exchange(this->held, pointer))
            deleter(old);
    }
};

template <class T, class... Arguments>
unique_ptr<T> make_unique(Arguments &&...arguments) {
    if constexpr (is_array_v<T>)
        return unique_ptr<T>(new remove_extent_t<T>[(arguments, ...)]());
    else
        return unique_ptr<T>(new T(std::forward<Arguments>(arguments)...));
}

template <class T>
class shared_ptr : public kassay::PointerHolder<T> {
    long *owners = nullptr;

public:
    shared_ptr(nullptr_t = nullptr) {}
    explicit shared_ptr(remove_extent_t<T> *pointer) : owners(new long(1)) {
        this->held = pointer;
    }
    shared_ptr(const shared_ptr &other) : kassay::PointerHolder<T>(other), owners(other.owners) {
        if (owners)
            ++*owners;
    }
    ~shared_ptr() {
        if (owners && --*owners == 0) {
            default_delete<T>()(this->held);
            delete owners;
        }
    }

    shared_ptr &operator=(shared_ptr other) {
        std::swap(this->held, other.held);
        std::swap(owners, other.owners);
        return *this;
    }

    void reset() {
        *this = nullptr;
    }
    long use_count() const {
        return owners ? *owners : 0;
    }
};

template <class T, class... Arguments>
shared_ptr<T> make_shared(Arguments &&...arguments) {
    return shared_ptr<T>(new T(std::forward<Arguments>(arguments)...));
}

} // namespace std
