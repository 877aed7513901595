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
    template <class Function, class... Extras>
    module_ &def(const char *name, Function function, const Extras &...extras) {
        offer(*this, name, function, extras...);
        return *this;
    }
    module_ &def(const char *) {
        return *this;
    }
    template <class... Arguments>
    module_ &impl(const char *, const Arguments &...) {
        return *this;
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

#define TORCH_EXTENSION_NAME extension
#define KASSAY_PASTE(left, right) left##right
#define KASSAY_REGISTRATION(number, variable)                                                                \
    [[maybe_unused]] static void KASSAY_PASTE(__kassay_registration_, number)(::pybind11::module_ & variable)

#define PYBIND11_MODULE(name, variable) KASSAY_REGISTRATION(module, variable)
#define TORCH_LIBRARY(name, variable) KASSAY_REGISTRATION(__LINE__, variable)
#define TORCH_LIBRARY_FRAGMENT(name, variable) KASSAY_REGISTRATION(__LINE__, variable)
#define TORCH_LIBRARY_IMPL(name, key, variable) KASSAY_REGISTRATION(__LINE__, variable)
#define TORCH_FN(function) (function)
