// A vector_add whose launcher first checks that the stand-in library and the rewrites behave as C++ does.
#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstring>
#include <cuda_fp16.h>
#include <functional>
#include <map>
#include <memory>
#include <numeric>
#include <optional>
#include <random>
#include <set>
#include <sstream>
#include <stdexcept>
#include <vector>

#define EXPECT(...) do { if (!(__VA_ARGS__)) throw std::runtime_error(std::string("not so: ") + #__VA_ARGS__); } while (0)

static int made;
int make() { return ++made; }
const int first_global = make();
namespace inner { std::vector<int> second_global(2, make()); }

struct Counted {
    int *live;
    explicit Counted(int *live) : live(live) { ++*live; }
    ~Counted() { --*live; }
};

void check_initialisers() {
    static int once = make(), next = make();
    EXPECT(first_global == 1 && inner::second_global[1] == 2 && once == 3 && next == 4 && made == 4);
}

void check_containers(int three) {
    std::vector<int> v = {5, 1, 4};
    v.insert(v.begin() + 1, 9);
    v.push_back(2);
    v.erase(v.begin());
    EXPECT(v == std::vector<int>{9, 1, 4, 2});
    std::sort(v.begin(), v.end());
    EXPECT(v == std::vector<int>{1, 2, 4, 9} && *std::lower_bound(v.begin(), v.end(), three) == 4);
    v.resize(6, 7);
    EXPECT(std::accumulate(v.begin(), v.end(), 0) == 30 && std::gcd(12, 6 * three) == 6 && std::lcm(4, 2 * three) == 12);

    std::map<std::pair<int, int>, std::string> names{{{2, 0}, "b"}};
    std::string &kept = names[{three, 0}];
    names[{1, 5}] = "a";
    kept = "c";
    std::string joined;
    for (auto &[key, name] : names)
        joined += name;
    EXPECT(joined == "abc" && names.erase({2, 0}) == 1 && names.count({2, 0}) == 0);
    EXPECT(!names.try_emplace({1, 5}, "z").second && names.try_emplace({4, 4}, "d").first->second == "d");
    EXPECT(std::set<int>{three, 1, 3}.size() == 2);

    int lengths[three];
    std::iota(lengths, lengths + three, 1);
    EXPECT(lengths[2] == 3);
}

static_assert(__FLT_MAX__ == std::numeric_limits<float>::max() && __FLT_MIN__ == std::numeric_limits<float>::min());
static_assert(__DBL_MAX__ == std::numeric_limits<double>::max() && 1 + __FLT_EPSILON__ / 2 == 1);

void check_text(int three) {
    std::ostringstream stream;
    stream << three << 'x' << -2.5 << std::string("!");
    EXPECT(stream.str() == "3x-2.5!" && std::to_string(-three).substr(1) == "3" && std::to_string(.5f) == "0.500000");
    char text[8];
    EXPECT(snprintf(text, sizeof text, "%03d%.1f%s", three, 1.25f + three, "abc") == 9 && strcmp(text, "0034.2a") == 0);
    EXPECT(atoi(" -42") == -42);
}

void check_owners(int three) {
    int live = 0;
    {
        auto unique = std::make_unique<Counted>(&live);
        auto shared = std::make_shared<Counted>(&live), copy = shared;
        shared.reset();
        EXPECT(live == 2);
    }
    std::function<int(int)> add = [three](int x) { return x + three; };
    std::optional<int> maybe;
    auto [whole, real] = std::make_tuple(three, .5f);
    EXPECT(live == 0 && add(maybe.value_or(1)) == 4 && whole == 3 && real == .5f);
}

void check_numbers(int three) {
    EXPECT(std::ceil(std::log2(three)) == 2 && std::pow(three, 2) > 8.99 && __builtin_clz(three) == 30);
    EXPECT(std::isinf(three * INFINITY) && std::isnan(three * NAN) && std::numeric_limits<long>::max() == LONG_MAX);
    std::mt19937 engine(three);
    std::uniform_int_distribution<int> die(1, 6);
    std::set<int> faces;
    for (int i = 0; i < 100; i++)
        faces.insert(die(engine));
    EXPECT(faces.size() == 6 && *faces.begin() == 1);
    auto start = std::chrono::steady_clock::now();
    EXPECT((std::chrono::steady_clock::now() - start).count() > 0);
#ifdef __CUDA_ARCH__
    EXPECT(!"host code sees the architecture");
#endif
}

__global__ void add(const float *a, const float *b, float *c, int n, half2 factors) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n)
        c[i] = a[i] * __low2float(factors) - b[i] * __high2float(factors);
}

extern "C" void solve(const float *a, const float *b, float *c, int n) {
    static bool is_checked;
    int three = n > 0 ? THREE : n;
    check_initialisers();
    if (!is_checked) TRY {
        check_containers(three);
        check_text(three);
        check_owners(three);
        check_numbers(three);
    } CATCH
    is_checked = true;
    add<<<(n + 255) / 256, 256>>>(a, b, c, n, __floats2half2_rn(1, -1));
}
