#pragma once

#include <string>

namespace sandpiper::terminal {

constexpr char32_t replacementCharacter = 0xfffd;

void appendUtf8(std::string &text, char32_t character);

/// Returns the columns a printable character takes: 0 for a mark that joins the one before it, 1 or 2. Like wcwidth(),
/// which the programs on the remote side count with, this looks at one code point at a time.
int characterWidth(char32_t character);

/// Returns whether a character is a letter, digit or mark in any script.
bool isAlphanumeric(char32_t character);

char32_t lowerCase(char32_t character);

/// Returns what a byte stands for in the DEC line-drawing character set.
char32_t lineDrawingCharacter(char byte);

} // namespace sandpiper::terminal
