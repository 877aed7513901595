/* What validator/compile/rewrite.c and repair.c put in place of the C++ that device code lacks. */
#pragma once

namespace kassay {

/* Exceptions. A throw ends the launcher, so no handler ever runs. */

static int open_try_blocks;

struct TryBlock {
    TryBlock() {
        open_try_blocks++;
    }
    ~TryBlock() {
        open_try_blocks--;
    }
};

/* Stands for a value in code that is never reached. */
struct Unreached {
    template <class T>
    operator T &() const {
        __builtin_unreachable();
    }
};

template <class T>
auto describe_thrown(const T &thrown, int) -> decltype(thrown.what()) {
    return thrown.what();
}

template <class T>
const char *describe_thrown(const T &thrown, long) {
    if constexpr (std::is_convertible_v<const T &, const char *>)
        return thrown;
    else
        return "an exception";
}

template <bool may_be_caught>
struct Throw {
    template <class T>
    [[noreturn]] Unreached operator=(const T &thrown) const {
        if (may_be_caught && open_try_blocks > 0)
            __kassay_unsupported("an exception that the launcher may catch");
        __kassay_throw(describe_thrown(thrown, 0));
        __builtin_unreachable();
    }
};

#define __KASSAY_THROW(may_be_caught) ::kassay::Throw<may_be_caught>() =
#define __KASSAY_RETHROW ::kassay::Throw<true>() = 0
#define __KASSAY_TRY if (::kassay::TryBlock __try_block; true)
#define __KASSAY_CATCH(...) else if (__VA_ARGS__ = ::kassay::Unreached(); false)
#define __KASSAY_CATCH_UNNAMED(...) else if (false)

/* Statics and globals with dynamic initialisers. The declaration is run as a local one, and its value is
 * moved to storage that lasts. */

template <class T>
void move_to(void *place, T &value) {
    if constexpr (std::is_array_v<T>) {
        for (size_t i = 0; i < std::extent_v<T>; i++)
            move_to((char *)place + i * sizeof value[0], value[i]);
    } else {
        new (place) T(std::move(value));
    }
}

template <class T>
T *keep(T &value) {
    void *place = malloc(sizeof(T));
    move_to(place, value);
    return (T *)place;
}

/* Every lambda has a type of its own, and so its own `kept`. */
template <class Make>
auto &on_first_use(Make make) {
    static decltype(make()) kept;
    if (!kept)
        kept = make();
    return *kept;
}

template <int number>
struct GlobalNumber {};

/* Naming this type, in any namespace, defines the `initialise` that initialise_globals finds. */
template <int number, auto make>
struct Global {
    using Type = std::remove_pointer_t<decltype(make())>;
    struct Storage {
        alignas(Type) char bytes[sizeof(Type)];
    };
    static inline Storage storage;
};

template <int number>
struct Initialiser {
    friend void initialise(Initialiser);
};

template <int number, auto make>
struct DefineInitialiser {
    friend void initialise(Initialiser<number>) {
        move_to(&Global<number, make>::storage, *make());
    }
};

template <int... numbers>
void initialise_globals() {
    static bool is_done;
    if (!is_done)
        (initialise(Initialiser<numbers>()), ...);
    is_done = true;
}

#define __KASSAY_STATIC(name, ...)                                                                           \
    auto &name = ::kassay::on_first_use([&] {                                                                \
        __VA_ARGS__;                                                                                         \
        return ::kassay::keep(name);                                                                         \
    });

#define __KASSAY_GLOBAL(number, name, ...)                                                                   \
    static auto __make_##number() {                                                                          \
        __VA_ARGS__;                                                                                         \
        return ::kassay::keep(name);                                                                         \
    }                                                                                                        \
    static_assert(sizeof(::kassay::DefineInitialiser<number, __make_##number>));                             \
    static auto &name = reinterpret_cast<::kassay::Global<number, __make_##number>::Type &>(                 \
        ::kassay::Global<number, __make_##number>::storage);

/* Follows an entry that was renamed to __kassay_inner_entry. */
#define __KASSAY_ENTRY_AFTER_GLOBALS(...)                                                                    \
    extern "C" void __kassay_entry(const KassayArgument *__arguments) {                                      \
        ::kassay::initialise_globals<__VA_ARGS__>();                                                         \
        __kassay_inner_entry(__arguments);                                                                   \
    }

/* Variable-length arrays, which GCC allows in host code. */

template <class T>
struct HeapArray {
    T *items;
    explicit HeapArray(size_t count) : items(new T[count]) {}
    ~HeapArray() {
        delete[] items;
    }
};

#define __KASSAY_ARRAY(name, count, ...)                                                                     \
    ::kassay::HeapArray<__VA_ARGS__> __array_##name(count);                                                  \
    auto *const name = __array_##name.items;

} // namespace kassay

/* Reports, as an error, what a computed #include would name. */
#define __KASSAY_SPELL(...) #__VA_ARGS__
#define __KASSAY_REPORT_INCLUDE(...) static_assert(false, "computed include: " __KASSAY_SPELL(__VA_ARGS__));
#define __KASSAY_HAS_COMPUTED_INCLUDE(...) 0
