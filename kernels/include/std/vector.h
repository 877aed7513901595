/* Its loops are not unrolled: they are interpreted, where that gains nothing, and it costs compile time. */
#pragma once

#include "std/sequence.h"

namespace std {

template <class T>
class vector {
    T *items = nullptr;
    size_t used = 0, room = 0;

    template <class Iterator>
    using IfIterator = enable_if_t<!is_arithmetic_v<Iterator>, int>;

    void shrink(size_t count) {
#pragma unroll 1
        while (used > count)
            items[--used].~T();
    }

    template <class... Value>
    void grow(size_t count, const Value &...value) {
        reserve(count);
#pragma unroll 1
        for (size_t i = used; i < count; i++)
            new (items + i) T(value...);
        used = count;
    }

    /* Moves the items from `tail` on to the place `index`, and those between up. */
    T *rotate_tail(size_t index, size_t tail) {
        auto reverse = [](T *first, T *last) {
            for (; last - first > 1; ++first)
                std::swap(*first, *--last);
        };
        reverse(items + index, items + tail);
        reverse(items + tail, end());
        reverse(items + index, end());
        return items + index;
    }

public:
    vector() = default;
    explicit vector(size_t count) {
        grow(count);
    }
    vector(size_t count, const T &value) {
        grow(count, value);
    }
    template <class Iterator, IfIterator<Iterator> = 0>
    vector(Iterator first, Iterator last) {
        reserve(last - first);
#pragma unroll 1
        for (; first != last; ++first)
            new (items + used++) T(*first);
    }
    vector(initializer_list<T> values) : vector(values.begin(), values.end()) {}
    vector(const vector &other) : vector(other.begin(), other.end()) {}
    vector(vector &&other) {
        swap(other);
    }
    ~vector() {
        clear();
        free(items);
    }

    vector &operator=(vector other) {
        swap(other);
        return *this;
    }

    void swap(vector &other) {
        std::swap(items, other.items);
        std::swap(used, other.used);
        std::swap(room, other.room);
    }

    T *data() {
        return items;
    }
    const T *data() const {
        return items;
    }
    size_t size() const {
        return used;
    }
    size_t capacity() const {
        return room;
    }
    KASSAY_SEQUENCE(vector, T, )

    void reserve(size_t count) {
        if (count <= room)
            return;
        T *moved = (T *)malloc(count * sizeof(T));
        if (!moved)
            __kassay_unsupported("a std::vector larger than the launcher's memory");
#pragma unroll 1
        for (size_t i = 0; i < used; i++) {
            new (moved + i) T(std::move(items[i]));
            items[i].~T();
        }
        free(items);
        items = moved;
        room = count;
    }

    void resize(size_t count) {
        count < used ? shrink(count) : grow(count);
    }
    void resize(size_t count, T value) {
        count < used ? shrink(count) : grow(count, value);
    }
    void clear() {
        shrink(0);
    }
    void pop_back() {
        shrink(used - 1);
    }
    void shrink_to_fit() {}

    void assign(size_t count, const T &value) {
        *this = vector(count, value);
    }
    void assign(initializer_list<T> values) {
        *this = vector(values);
    }
    template <class Iterator, IfIterator<Iterator> = 0>
    void assign(Iterator first, Iterator last) {
        *this = vector(first, last);
    }

    void push_back(T value) {
        if (used == room)
            reserve(2 * room + 4);
        new (items + used++) T(std::move(value));
    }

    template <class... Arguments>
    T &emplace_back(Arguments &&...arguments) {
        T value(std::forward<Arguments>(arguments)...);
        push_back(std::move(value));
        return back();
    }

    T &emplace_back() {
        push_back(T());
        return back();
    }

    T *insert(const T *place, T value) {
        size_t index = place - items;
        push_back(std::move(value));
        return rotate_tail(index, used - 1);
    }

    template <class Iterator, IfIterator<Iterator> = 0>
    T *insert(const T *place, Iterator first, Iterator last) {
        size_t index = place - items, tail = used;
        for (; first != last; ++first)
            push_back(*first);
        return rotate_tail(index, tail);
    }

    T *insert(const T *place, initializer_list<T> values) {
        return insert(place, values.begin(), values.end());
    }

    T *erase(const T *first, const T *last) {
        T *place = rotate_tail(first - items, last - items);
        shrink(used - (last - first));
        return place;
    }

    T *erase(const T *place) {
        return erase(place, place + 1);
    }
};

} // namespace std
