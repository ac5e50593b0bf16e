#pragma once

// Catch2 2 or 3, whichever the system has, under one set of names. tests/CMakeLists.txt says which it found.
#ifdef PROF_CATCH2_V3

#include <catch2/catch_approx.hpp>
#include <catch2/catch_get_random_seed.hpp>
#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/generators/catch_generators_adapters.hpp>
#include <catch2/generators/catch_generators_range.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <catch2/matchers/catch_matchers_vector.hpp>

namespace prof {
using Catch::Approx;
inline auto Contains(const std::string& part) { return Catch::Matchers::ContainsSubstring(part); }
inline unsigned random_seed() { return Catch::getSeed(); }
}  // namespace prof

#else

#include <catch2/catch.hpp>

namespace prof {
using Catch::Matchers::Contains;
inline unsigned random_seed() { return Catch::rngSeed(); }
}  // namespace prof

#endif

namespace prof {
using Catch::Matchers::EndsWith;
using Catch::Matchers::Equals;
using Catch::Matchers::Matches;
using Catch::Matchers::StartsWith;
using Catch::Matchers::UnorderedEquals;
using Catch::Matchers::VectorContains;
}  // namespace prof
