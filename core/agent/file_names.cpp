#include "core/agent/file_names.h"

#include "core/base/formats/text_encoding.h"
#include "core/base/path.h"
#include "core/base/text.h"
#include "core/base/unicode.h"

#include <algorithm>
#include <fnmatch.h>

namespace sandpiper {
namespace {

/// Case is not folded: on Linux, Makefile and makefile are two files.
std::string readingOfName(const std::string &name)
{
    const std::string text =
        isUtf8(name) ? name : TextEncoding::named("WINDOWS-1252").value_or(TextEncoding()).decode(name).text;
    return replacedAll(replacedAll(toNfc(text), "\u00a0", " "), "\u202f", " ");
}

bool hasOtherSpellings(const std::string &name)
{
    return std::ranges::any_of(name, [](unsigned char c) { return c >= 0x80 || c == ' ' || c == '\\'; });
}

} // namespace

Result<std::string> withStoredNames(Files &files, const std::string &file, const Call &call)
{
    if (!hasOtherSpellings(file) || !failedWith(files.stat(file, call), ErrorKind::NotFound))
        return file;
    std::string reached = "/";
    for (const std::string &name : split(file, '/')) {
        const Result<Listing> listing = hasOtherSpellings(name) ? files.list(reached, call) : Listing();
        if (!listing && !concernsOneFile(listing.error()))
            return Failure(listing.error());
        const std::string reading = readingOfName(name);
        std::vector<std::string> alike;
        for (const FileEntry &entry : listing.value_or(Listing()).entries) {
            if (readingOfName(entry.name) == reading || printable(entry.name) == name)
                alike.push_back(entry.name);
        }
        if (alike.size() > 1 && std::ranges::count(alike, name) == 0)
            return fail(ErrorKind::Invalid,
                        "Several names in " + printable(reached) + " look like “" + printable(name) + "”.", {},
                        "Copy the one that you mean from ls.");
        reached = path::join(reached, alike.size() == 1 ? alike.front() : name);
    }
    return reached;
}

std::string globForEitherForm(const std::string &glob)
{
    const std::string composed = toNfc(glob);
    std::string either;
    bool isInSet = false;
    for (std::string_view rest = composed; !rest.empty();) {
        const std::string letter(firstCharacters(rest, 1));
        rest.remove_prefix(letter.size());
        isInSet = letter == "[" || (isInSet && letter != "]");
        const std::string decomposed = toNfd(letter);
        either += isInSet || decomposed == letter ? letter : "{" + letter + "," + decomposed + "}";
    }
    return either;
}

std::vector<std::string> expandWildcards(Files &files, const std::string &pattern, const Call &call)
{
    // Each folder costs a request, before the command has even begun.
    constexpr size_t maxListings = 100;
    size_t listings = 0;
    std::vector<std::string> reached = {"/"};
    for (const std::string &part : split(pattern, '/')) {
        std::vector<std::string> next;
        for (const std::string &folder : reached) {
            if (part.find_first_of("*?[") == std::string::npos) {
                next.push_back(path::resolve(folder, part));
            } else if (++listings <= maxListings) {
                for (const FileEntry &entry : files.list(folder, call).value_or(Listing()).entries) {
                    if (fnmatch(part.c_str(), entry.name.c_str(), FNM_PERIOD) == 0)
                        next.push_back(path::join(folder, entry.name));
                }
            }
        }
        reached = std::move(next);
    }
    return reached;
}

} // namespace sandpiper
