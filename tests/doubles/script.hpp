// What a test tells a driver's double, through the environment, and what the double tells the test.
//
//   DOUBLE_TRACE=FILE   gets the name of every call
//   DOUBLE_FAIL_AT=N    call N fails, counting from 0
//   DOUBLE_STICKY=1     and so does every later call
#pragma once

#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <mutex>
#include <string>
#include <unistd.h>

namespace script {

inline std::string text(const char *name, const char *otherwise = "") {
  const char *value = std::getenv(name);
  return value ? value : otherwise;
}

inline long long number(const char *name, long long otherwise) {
  return std::getenv(name) ? std::stoll(text(name)) : otherwise;
}

// A real driver might let a misuse pass. The double ends the program.
inline void require(bool holds, const std::string &rule) {
  if (!holds) {
    std::fprintf(stderr, "double: broken rule: %s\n", rule.c_str());
    std::abort();
  }
}

inline void trace(const std::string &line) {
  static const std::string file = text("DOUBLE_TRACE");
  if (!file.empty())
    std::ofstream(file, std::ios::app) << line << '\n';
}

// Counts a call, and says whether it must fail.
inline bool fails(const char *function) {
  static const pid_t owner = getpid();
  static const long long doomed = number("DOUBLE_FAIL_AT", -1), sticky = number("DOUBLE_STICKY", 0);
  static long long calls = 0;
  static std::mutex mutex;
  require(owner == getpid(), "a driver is not used after fork");
  std::lock_guard lock(mutex);
  trace(function);
  long long call = calls++;
  return call == doomed || (sticky && doomed >= 0 && call > doomed);
}

} // namespace script
