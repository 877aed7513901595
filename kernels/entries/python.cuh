/* Follows an extension's source when Python calls it. The entry goes through the module's definitions as
 * pybind11 would, and calls the first one whose name and parameters fit. */
#include <kassay_entry.h>
#include <kassay_python.h>

namespace __kassay_python {

template <class T>
bool load(long number, T &loaded);

template <class T>
bool convert(const KassayValue &value, T &converted) {
    if constexpr (std::is_arithmetic_v<T>) {
        if (value.kind == KASSAY_VALUE_TENSOR) {
            at::Tensor tensor(*(const KassayTensor *)value.address);
            converted = tensor.numel() == 1 ? T(tensor.item<double>()) : T();
            return tensor.numel() == 1;
        }
        converted = value.kind == KASSAY_VALUE_REAL ? T(value.real) : T(value.integer);
        return value.kind == KASSAY_VALUE_BOOL || value.kind == KASSAY_VALUE_INTEGER ||
               (value.kind == KASSAY_VALUE_REAL && std::is_floating_point_v<T>) ||
               (value.kind == KASSAY_VALUE_NONE && std::is_same_v<T, bool>);
    } else {
        __kassay_python_lacks_type();
        return false;
    }
}

inline bool convert(const KassayValue &value, at::Tensor &converted) {
    converted.handle = (const KassayTensor *)value.address;
    return value.kind == KASSAY_VALUE_TENSOR;
}

inline bool convert(const KassayValue &value, at::Scalar &converted) {
    converted = value.kind == KASSAY_VALUE_REAL ? at::Scalar(value.real) : at::Scalar(value.integer);
    return value.kind >= KASSAY_VALUE_BOOL && value.kind <= KASSAY_VALUE_REAL;
}

inline bool convert(const KassayValue &value, std::string &converted) {
    converted = value.kind == KASSAY_VALUE_STRING ? (const char *)value.address : "";
    return value.kind == KASSAY_VALUE_STRING;
}

template <class T>
bool convert(const KassayValue &value, std::vector<T> &converted) {
    bool fits = value.kind == KASSAY_VALUE_LIST;
    for (long index = 0; fits && index < value.integer; index++) {
        T item{};
        fits = load(value.address + index, item);
        converted.push_back(item);
    }
    return fits;
}

template <class T>
bool convert(const KassayValue &value, at::ArrayRef<T> &converted) {
    auto *items = new std::vector<T>;
    bool fits = convert(value, *items);
    converted = *items;
    return fits;
}

template <class T>
bool convert(const KassayValue &value, std::optional<T> &converted) {
    return value.kind == KASSAY_VALUE_NONE || convert(value, converted.emplace());
}

template <class T>
bool load(long number, T &loaded) {
    KassayValue value;
    __kassay_python_read(number, &value);
    return convert(value, loaded);
}

inline void give(long kind, long integer = 0, double real = 0, const void *address = nullptr) {
    KassayValue value = {kind, integer, real, (unsigned long)address};
    __kassay_python_return(&value);
}

template <class T>
struct Giver {
    static void hand(const T &value) {
        if constexpr (std::is_same_v<T, at::Tensor>)
            give(value.defined() ? KASSAY_VALUE_TENSOR : KASSAY_VALUE_NONE, 0, 0, value.handle);
        else if constexpr (std::is_floating_point_v<T>)
            give(KASSAY_VALUE_REAL, 0, value);
        else if constexpr (std::is_integral_v<T>)
            give(std::is_same_v<T, bool> ? KASSAY_VALUE_BOOL : KASSAY_VALUE_INTEGER, value);
        else
            __kassay_python_lacks_type();
    }
};

template <class T>
struct Giver<std::vector<T>> {
    static void hand(const std::vector<T> &items) {
        give(KASSAY_VALUE_LIST, items.size());
        for (const T &item : items)
            Giver<T>::hand(item);
    }
};

template <class First, class Second>
struct Giver<std::pair<First, Second>> {
    static void hand(const std::pair<First, Second> &both) {
        Giver<std::tuple<First, Second>>::hand(both);
    }
};

template <class... T>
struct Giver<std::tuple<T...>> {
    template <size_t... index>
    static void hand_items(const std::tuple<T...> &items, std::index_sequence<index...>) {
        (Giver<std::decay_t<T>>::hand(std::get<index>(items)), ...);
    }
    static void hand(const std::tuple<T...> &items) {
        give(KASSAY_VALUE_TUPLE, sizeof...(T));
        hand_items(items, std::index_sequence_for<T...>());
    }
};

/* What py::arg says of one parameter. */
template <class T>
struct Description {
    long skipped;
    T &value;
    const char *keyword = nullptr;
    bool has_default = false;

    template <class Extra>
    void read(const Extra &) {}
    void read(const pybind11::arg &named) {
        keyword = skipped-- == 0 ? named.name : keyword;
    }
    template <class Default>
    void read(const pybind11::arg_with_default<Default> &named) {
        if (skipped-- != 0)
            return;
        keyword = named.name;
        has_default = true;
        if constexpr (std::is_convertible_v<Default, T>)
            value = named.value;
    }
};

template <class T, class... Extras>
bool load_parameter(long position, T &value, long &used, const Extras &...extras) {
    Description<T> description = {position, value};
    (description.read(extras), ...);
    long number = __kassay_python_argument(position, description.keyword);
    if (number < 0)
        return description.has_default;
    used++;
    value = T();
    return load(number, value);
}

template <class Result, class... Parameters>
struct Signature {
    template <class Function, size_t... index, class... Extras>
    static void call(Function function, long given, std::index_sequence<index...>, const Extras &...extras) {
        std::tuple<std::decay_t<Parameters>...> values;
        long used = 0;
        if (!(load_parameter(index, std::get<index>(values), used, extras...) && ...) || used != given)
            return;
        if constexpr (std::is_void_v<Result>) {
            function(static_cast<Parameters>(std::get<index>(values))...);
            give(KASSAY_VALUE_NONE);
        } else {
            Giver<std::decay_t<Result>>::hand(function(static_cast<Parameters>(std::get<index>(values))...));
        }
    }
    using Indices = std::index_sequence_for<Parameters...>;
};

template <class Result, class... Parameters>
Signature<Result, Parameters...> signature_of(Result (*)(Parameters...));
template <class Result, class Lambda, class... Parameters>
Signature<Result, Parameters...> signature_of(Result (Lambda::*)(Parameters...) const);
template <class Lambda>
auto signature_of(const Lambda &) -> decltype(signature_of(&Lambda::operator()));

template <int number>
auto follow_if_filled(pybind11::module_ &definitions, int) -> decltype(follow(Slot<number>(), definitions)) {
    follow(Slot<number>(), definitions);
}
template <int number>
void follow_if_filled(pybind11::module_ &, long) {}

template <int... number>
void follow_all() {
    pybind11::module_ definitions;
    (follow_if_filled<number>(definitions, 0), ...);
}

} // namespace __kassay_python

namespace pybind11 {

/* module_::def is a template, so it finds this better match for its call although it comes later. */
template <class Function, class... Extras>
void offer(module_ &, const char *name, Function function, const Extras &...extras) {
    using Called = decltype(__kassay_python::signature_of(function));
    long given = __kassay_python_wants(name);
    if (given >= 0)
        Called::call(function, given, typename Called::Indices(), extras...);
}

} // namespace pybind11

extern "C" void __kassay_entry(const KassayArgument *) {
    __kassay_python::follow_all<KASSAY_SLOTS>();
}
