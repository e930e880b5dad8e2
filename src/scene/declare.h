#pragma once

#include "src/scene/key.h"

// The words in which scene keys are declared.
namespace slipstick::keys {

using Type = Key::Type;

inline constexpr Range positive{.low = 0, .open = true};
inline constexpr Range not_negative{.low = 0};
inline constexpr Range at_least_one{.low = 1};

/// A key under construction, so that a declaration reads as one sentence.
struct Declare : Key {
  Declare(Type key_type, std::string key_name, std::string key_help)
      : Key{.name = std::move(key_name), .type = key_type, .help = std::move(key_help)} {}

  Declare& in(std::string text) { return set(unit, std::move(text)); }
  Declare& within(const Range& bounds) { return set(range, bounds); }
  Declare& list_of(int count) { return set(length, count); }
  Declare& or_one() { return set(takes_one, true); }
  Declare& from(std::vector<std::string> words) { return set(choices, std::move(words)); }
  Declare& or_else(std::string toml) { return set(fallback, std::move(toml)); }
  Declare& needed() { return set(required, true); }
  Declare& as_alternative() { return set(alternative, true); }
  Declare& with_shorthand(decltype(shorthand) meaning) { return set(shorthand, meaning); }
  Declare& or_file(Value (*read)(const Value&)) { return set(read_list, read); }
  Declare& holding(std::vector<Key> keys) { return set(children, std::move(keys)); }

 private:
  template <class T>
  Declare& set(T& member, T value) {
    member = std::move(value);
    return *this;
  }
};

inline Declare number(const char* name, const char* help) { return {Type::number, name, help}; }
inline Declare count(const char* name, const char* help) { return {Type::count, name, help}; }
inline Declare signal(const char* name, const char* help) { return {Type::signal, name, help}; }
inline Declare text(const char* name, const char* help) { return {Type::text, name, help}; }
inline Declare table(const char* name, const char* help) { return {Type::table, name, help}; }
inline Declare named(const char* name, const char* help) { return {Type::named_tables, name, help}; }
inline Declare length(const char* name, const char* help = "") {
  return number(name, help).in("m").within(positive).needed();
}

inline Declare group(const char* help) { return text("group", help); }

inline std::string in_quotes(const std::string& word) { return '"' + word + '"'; }

}  // namespace slipstick::keys
