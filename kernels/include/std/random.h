/* The distributions are right, but the numbers are not those of the real engines. */
#pragma once

#include "std/numeric.h"
#include "std/string.h"
#include "std/vector.h"

namespace kassay {

template <class Result>
class RandomEngine {
    unsigned long long state;

public:
    using result_type = Result;
    explicit RandomEngine(unsigned long long seed = 5489) : state(seed) {}
    void seed(unsigned long long value) {
        state = value;
    }
    static constexpr Result min() {
        return 0;
    }
    static constexpr Result max() {
        return ~Result(0);
    }
    Result operator()() {
        return next_random(state);
    }
};

/* In [0, 1), with few enough bits that it stays so as a float. */
template <class Engine>
double random_fraction(Engine &engine) {
    return (engine() & 0xffffff) * 0x1p-24;
}

} // namespace kassay

namespace std {

using mt19937 = kassay::RandomEngine<uint32_t>;
using mt19937_64 = kassay::RandomEngine<uint64_t>;
using default_random_engine = mt19937;
using minstd_rand = mt19937;
using random_device = mt19937;

template <class T = double>
struct uniform_real_distribution {
    T low, high;
    explicit uniform_real_distribution(T low = 0, T high = 1) : low(low), high(high) {}
    template <class Engine>
    T operator()(Engine &engine) {
        return low + (high - low) * kassay::random_fraction(engine);
    }
};

template <class T = int>
struct uniform_int_distribution {
    T low, high;
    explicit uniform_int_distribution(T low = 0, T high = numeric_limits<T>::max()) : low(low), high(high) {}
    template <class Engine>
    T operator()(Engine &engine) {
        uint64_t bits = uint64_t(engine()) << 32 ^ engine(), choices = uint64_t(high) - uint64_t(low) + 1;
        return low + (choices ? bits % choices : bits);
    }
};

template <class T = double>
struct normal_distribution {
    T centre, deviation;
    explicit normal_distribution(T centre = 0, T deviation = 1) : centre(centre), deviation(deviation) {}
    template <class Engine>
    T operator()(Engine &engine) {
        float radius = sqrtf(-2 * logf(1 - kassay::random_fraction(engine)));
        return centre + deviation * radius * cospif(2 * kassay::random_fraction(engine));
    }
};

template <class Iterator, class Engine>
void shuffle(Iterator first, Iterator last, Engine &&engine) {
    for (ptrdiff_t count = last - first; count > 1; count--)
        std::swap(first[count - 1], first[engine() % count]);
}

} // namespace std
