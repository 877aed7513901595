/* Registration with Python. It is compiled, so that its mistakes show, and does nothing unless
 * kernels/entries/python.cuh follows it. */
#pragma once

namespace pybind11 {

template <class T>
struct arg_with_default {
    const char *name;
    T value;
};

struct arg {
    const char *name;

    explicit arg(const char *name = nullptr) : name(name) {}
    template <class T>
    arg_with_default<T> operator=(T value) const {
        return {name, value};
    }
};
struct none {};
struct gil_scoped_release {};
template <class... Guards>
struct call_guard {};

template <class Module, class Function, class... Extras>
void offer(Module &, const char *, Function, const Extras &...) {}

struct module_ {
    bool is_for_cuda = true; /* Of the block of registrations that is being followed. */

    template <class Function, class... Extras>
    module_ &def(const char *name, Function function, const Extras &...extras) {
        offer(*this, name, function, extras...);
        return *this;
    }
    module_ &def(const char *) {
        return *this;
    }
    template <class Function>
    module_ &impl(const char *name, Function function) {
        return is_for_cuda ? def(name, function) : *this;
    }
    template <class Key, class Function>
    module_ &impl(const char *name, Key key, Function function) {
        return key == Key::CUDA ? def(name, function) : *this;
    }
    arg doc() {
        return arg();
    }
    arg attr(const char *) {
        return arg();
    }
};
using module = module_;

} // namespace pybind11

namespace py = pybind11;

namespace torch {

using Library = pybind11::module_;

template <class Function>
Function *wrap_pybind_function(Function *function) {
    return function;
}

} // namespace torch

namespace __kassay_python {

/* A block of registrations may stand in any namespace. Each defines the friend of a slot, through which the
 * entry finds it. The module has slot 0, and any other block that of its line. */
template <int number>
struct Slot {
    friend auto follow(Slot, pybind11::module_ &);
};

template <int number, void (*block)(pybind11::module_ &), bool is_for_cuda>
struct Filler {
    friend auto follow(Slot<number>, pybind11::module_ &definitions) {
        definitions.is_for_cuda = is_for_cuda;
        block(definitions);
    }
};

/* CUDA, and the Composite keys, which serve every device. */
constexpr bool serves_cuda(const char *key) {
    return key[0] == 'C' && key[1] != 'P';
}

} // namespace __kassay_python

#define TORCH_EXTENSION_NAME extension
#define KASSAY_PASTE(left, right) left##right
#define KASSAY_REGISTRATION(number, name, key, variable)                                                     \
    static void name(::pybind11::module_ &);                                                                 \
    static_assert(sizeof(::__kassay_python::Filler<number, name, ::__kassay_python::serves_cuda(key)>));     \
    static void name(::pybind11::module_ &variable)
#define KASSAY_LIBRARY(number, key, variable)                                                                \
    KASSAY_REGISTRATION(number, KASSAY_PASTE(__kassay_library_, number), key, variable)

#define PYBIND11_MODULE(name, variable) KASSAY_REGISTRATION(0, __kassay_module, "CUDA", variable)
#define TORCH_LIBRARY(name, variable) KASSAY_LIBRARY(__LINE__, "CUDA", variable)
#define TORCH_LIBRARY_FRAGMENT(name, variable) KASSAY_LIBRARY(__LINE__, "CUDA", variable)
#define TORCH_LIBRARY_IMPL(name, key, variable) KASSAY_LIBRARY(__LINE__, #key, variable)
#define TORCH_FN(function) (function)
