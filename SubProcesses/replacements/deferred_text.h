#pragma once

#include <span>
#include <string>
#include <string_view>

/// Text as Fortran's formats write it. Most of MadEvent's candidate events are thrown away, so it can be put off.
namespace madbridge {

/// Iw
void appendInteger(std::string& text, int value, int width);
/// Ew.d, or Ew.dE3 with `longExponent`.
void appendReal(std::string& text, double value, int width, int digits, bool longExponent = false);
/// What reading such a number gives.
double roundedToDigits(double value, int digits);

class DeferredText {
 public:
  DeferredText& text(std::string_view characters);
  DeferredText& integer(int value, int width);
  DeferredText& real(double value, int width, int digits);

  /// The items in binary, which may be stored and put back.
  std::string& bytes() { return bytes_; }
  void appendTo(std::string& text) const;

 private:
  std::string bytes_;
};

}  // namespace madbridge
