#pragma once

#include "std/algorithm.h"
#include "std/array.h"
#include "std/map.h"
#include "std/tuple.h"
#include "std/vector.h"

namespace std {

template <class Signature>
class function;

/* Copies share one callable, which lasts as long as the launcher's heap. */
template <class Result, class... Parameters>
class function<Result(Parameters...)> {
    void *callable = nullptr;
    Result (*call)(void *, Parameters &&...) = nullptr;

    template <class Callable>
    static Result call_as(void *callable, Parameters &&...arguments) {
        return static_cast<Result>((*(Callable *)callable)(std::forward<Parameters>(arguments)...));
    }

public:
    function(nullptr_t = nullptr) {}
    template <class Callable, class = invoke_result_t<Callable &, Parameters...>>
    function(Callable given) : callable(new Callable(std::move(given))), call(call_as<Callable>) {}

    explicit operator bool() const {
        return call;
    }
    Result operator()(Parameters... arguments) const {
        if (!call)
            __kassay_throw("bad_function_call");
        return call(callable, std::forward<Parameters>(arguments)...);
    }
};

} // namespace std
