/* <mutex> and <atomic>, for a launcher that has one thread. */
#pragma once

#include "std/cstdint.h"

namespace std {

struct mutex {
    void lock() {}
    void unlock() {}
    bool try_lock() {
        return true;
    }
};
using recursive_mutex = mutex;

template <class Mutex>
struct lock_guard {
    explicit lock_guard(Mutex &) {}
};

template <class Mutex>
struct unique_lock : mutex {
    explicit unique_lock(Mutex &) {}
};

template <class... Mutex>
struct scoped_lock {
    explicit scoped_lock(Mutex &...) {}
};

struct once_flag {
    bool is_done = false;
};

template <class Action, class... Arguments>
void call_once(once_flag &flag, Action &&action, Arguments &&...arguments) {
    if (!std::exchange(flag.is_done, true))
        action(std::forward<Arguments>(arguments)...);
}

enum memory_order {
    memory_order_relaxed,
    memory_order_consume,
    memory_order_acquire,
    memory_order_release,
    memory_order_acq_rel,
    memory_order_seq_cst
};

template <class T>
class atomic {
    T held;

public:
    constexpr atomic(T value = T()) : held(value) {}
    operator T() const {
        return held;
    }
    T load(memory_order = {}) const {
        return held;
    }
    void store(T value, memory_order = {}) {
        held = value;
    }
    T exchange(T value, memory_order = {}) {
        return std::exchange(held, value);
    }
    T fetch_add(T amount, memory_order = {}) {
        return exchange(held + amount);
    }
    T operator++() {
        return ++held;
    }
    T operator++(int) {
        return held++;
    }
    T operator+=(T amount) {
        return held += amount;
    }
};

} // namespace std
