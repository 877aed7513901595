/* Registration with Python. It is compiled, so that its mistakes show, and never run. */
#pragma once

namespace pybind11 {

struct arg {
    explicit arg(const char * = nullptr) {}
    template <class T>
    arg operator=(const T &) const {
        return *this;
    }
};
struct none {};
struct gil_scoped_release {};
template <class... Guards>
struct call_guard {};

struct module_ {
    template <class Function, class... Extras>
    module_ &def(const char *, Function &&, const Extras &...) {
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

#define KASSAY_PASTE(left, right) left##right
#define KASSAY_REGISTRATION(number, variable)                                                                \
    [[maybe_unused]] static void KASSAY_PASTE(__kassay_registration_, number)(::pybind11::module_ & variable)

#define PYBIND11_MODULE(name, variable) KASSAY_REGISTRATION(module, variable)
#define TORCH_LIBRARY(name, variable) KASSAY_REGISTRATION(__LINE__, variable)
#define TORCH_LIBRARY_FRAGMENT(name, variable) KASSAY_REGISTRATION(__LINE__, variable)
#define TORCH_LIBRARY_IMPL(name, key, variable) KASSAY_REGISTRATION(__LINE__, variable)
#define TORCH_FN(function) (function)
