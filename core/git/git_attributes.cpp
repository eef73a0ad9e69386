#include "core/git/git_attributes.h"

#include "core/base/text.h"
#include "core/git/libgit2.h"

namespace sandpiper {

bool looksBinary(std::string_view bytes)
{
    constexpr size_t lookedAt = 8000;
    return bytes.substr(0, lookedAt).find('\0') != std::string_view::npos;
}

std::string Conversion::toCommitted(std::string bytes, std::string_view committed) const
{
    // Git leaves alone what was committed with CRLF, unless it is told that the file is text.
    if (text == Never || (text == IfItLooksSo && (looksBinary(bytes) || contains(committed, "\r\n"))))
        return bytes;
    return replacedAll(std::move(bytes), "\r\n", "\n");
}

std::string Conversion::toWorking(std::string committed) const
{
    if (!writesReturns || text == Never
        || (text == IfItLooksSo && (looksBinary(committed) || contains(committed, "\r"))))
        return committed;
    return replacedAll(replacedAll(std::move(committed), "\r\n", "\n"), "\n", "\r\n");
}

Result<GitAttributes> GitAttributes::from(const std::map<std::string, std::string> &files, const GitSettings &settings)
{
    GitAttributes attributes;
    const std::string automatic = lowercase(valueOf(settings, "core.autocrlf"));
    int isOn = 0;
    prepareLibgit2();
    git_config_parse_bool(&isOn, automatic.c_str());
    attributes.m_usual = {
        .text = isOn != 0 || automatic == "input" ? Conversion::IfItLooksSo : Conversion::Never,
        .writesReturns = isOn != 0 || (automatic != "input" && lowercase(valueOf(settings, "core.eol")) == "crlf")};
    if (!files.empty())
        attributes.m_rules.emplace(SP_TRY(RulesRepository::with(files)));
    return attributes;
}

Conversion GitAttributes::conversionOf(const std::string &file) const
{
    std::array names = {"text", "eol", "filter", "working-tree-encoding"};
    std::array<const char *, names.size()> values = {};
    if (!m_rules
        || git_attr_get_many(values.data(), m_rules->repository.get(), GIT_ATTR_CHECK_NO_SYSTEM, file.c_str(),
                             names.size(), names.data())
               != 0)
        return m_usual;
    const auto [text, lineEnd, filter, encoding] = values;
    Conversion conversion = m_usual;
    conversion.isFiltered = GIT_ATTR_HAS_VALUE(filter) || GIT_ATTR_HAS_VALUE(encoding);
    if (GIT_ATTR_HAS_VALUE(lineEnd))
        conversion.writesReturns = std::string_view(lineEnd) == "crlf";
    if (GIT_ATTR_IS_FALSE(text))
        conversion.text = Conversion::Never;
    else if (GIT_ATTR_HAS_VALUE(text))
        conversion.text = Conversion::IfItLooksSo;
    else if (GIT_ATTR_IS_TRUE(text) || GIT_ATTR_HAS_VALUE(lineEnd))
        conversion.text = Conversion::Always;
    return conversion;
}

} // namespace sandpiper
