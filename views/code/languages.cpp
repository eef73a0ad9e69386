#include "views/code/languages.h"

#include "core/base/path.h"

#include <QRegularExpression>

#include <algorithm>

namespace sandpiper {
namespace {

using Span = Language::Span;

Language describeLanguage(const QString &names, std::vector<Span> spans, const QString &keywords,
                          bool marksKeys = false)
{
    const QStringList words = keywords.split(' ');
    return {names.split(' '), std::move(spans), {words.begin(), words.end()}, marksKeys};
}

std::vector<Language> describeLanguages()
{
    const Span hash = {Span::Comment, "#"};
    const Span slashes = {Span::Comment, "//"};
    const Span block = {Span::Comment, "/*", "*/", true};
    const Span doubled = {Span::Text, "\"", "\""};
    const Span single = {Span::Text, "'", "'"};
    const Span ticked = {Span::Text, "`", "`", true};
    const Span tripled = {Span::Text, R"(""")", R"(""")", true};
    const QString sql = "alter and as begin by case commit create delete distinct drop else end exists from group "
                        "having in index inner insert into is join key left like limit not null on or order primary "
                        "select set table then union update values when where with";
    return {
        describeLanguage("py pyi python", {hash, tripled, {Span::Text, "'''", "'''", true}, doubled, single},
                         "False None True and as assert async await break class continue def del elif else except "
                         "finally for from global if import in is lambda nonlocal not or pass raise return try while "
                         "with yield"),
        describeLanguage("js mjs cjs jsx ts tsx node", {slashes, block, doubled, single, ticked},
                         "as async await break case catch class const continue default delete do else enum export "
                         "extends false finally for from function if implements import in instanceof interface let new "
                         "null of return static super switch this throw true try type typeof undefined var void while "
                         "yield"),
        describeLanguage("c h cc cpp cxx hh hpp cu", {slashes, block, doubled, single},
                         "auto bool break case catch char class const constexpr continue default define delete do "
                         "double else endif enum explicit extern false float for goto if ifdef ifndef include inline "
                         "int long namespace new nullptr override pragma private protected public return short signed "
                         "sizeof static struct switch template this throw true try typedef typename union unsigned "
                         "using virtual void while"),
        describeLanguage("java kt kts cs scala swift dart gradle", {slashes, block, tripled, doubled, single},
                         "abstract async await boolean break case catch class const continue def default do double "
                         "else enum extends false final finally for fun func if implements import in int interface let "
                         "long namespace new null object override package private protected public return static "
                         "struct super switch this throw throws true try using val var void when while"),
        describeLanguage("rs", {slashes, block, {Span::Text, "\"", "\"", true}},
                         "Self as async await break const continue crate dyn else enum extern false fn for if impl in "
                         "let loop match mod move mut pub ref return self static struct super trait true type unsafe "
                         "use where while"),
        describeLanguage("go", {slashes, block, doubled, single, ticked},
                         "break case chan const continue default defer else fallthrough false for func go goto if "
                         "import interface map nil package range return select struct switch true type var"),
        describeLanguage("rb ruby gemfile rakefile", {hash, doubled, single},
                         "and begin break case class def do else elsif end ensure false for if in module next nil not "
                         "or require rescue return self then true unless until when while yield"),
        describeLanguage("php", {slashes, hash, block, doubled, single},
                         "array as break case catch class const echo else elseif extends false for foreach function if "
                         "namespace new null private protected public return static switch throw true try use while"),
        describeLanguage("sh bash zsh dash envrc bashrc profile makefile mk", {hash, doubled, single},
                         "case do done elif else esac exec exit export fi for function if in local readonly return set "
                         "source then until while"),
        describeLanguage("dockerfile containerfile", {hash, doubled, single},
                         "ADD ARG AS CMD COPY ENTRYPOINT ENV EXPOSE FROM HEALTHCHECK LABEL RUN SHELL USER VOLUME "
                         "WORKDIR"),
        describeLanguage("sql", {{Span::Comment, "--"}, block, single}, sql + ' ' + sql.toUpper()),
        describeLanguage("json jsonl jsonc ipynb", {slashes, doubled}, "true false null", true),
        describeLanguage("yaml yml toml ini cfg conf config env properties tf", {hash, tripled, doubled, single},
                         "true false null", true),
        describeLanguage("css scss less", {block, doubled, single}, "important import media", true),
        describeLanguage("html htm xml svg vue", {{Span::Comment, "<!--", "-->", true}, doubled}, {}, true),
    };
}

const Language *languageNamed(const QString &name)
{
    static const std::vector<Language> all = describeLanguages();
    const auto found = std::ranges::find_if(all, [&name](const Language &one) { return one.names.contains(name); });
    return found == all.end() ? nullptr : &*found;
}

} // namespace

const Language *languageOf(const std::string &fileName, const QString &text)
{
    if (fileName.empty())
        return nullptr;
    if (const Language *named = languageNamed(QString::fromStdString(path::name(fileName)).toLower().section('.', -1)))
        return named;
    static const QRegularExpression interpreter("^#!\\S*/(?:env +)?([a-z]+)");
    return languageNamed(interpreter.match(text.left(100)).captured(1));
}

} // namespace sandpiper
