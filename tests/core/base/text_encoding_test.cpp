#include "core/base/formats/text_encoding.h"
#include "core/base/text.h"
#include "tests/support/checks.h"

#include <random>

namespace sandpiper::test {

class TextEncodingTest : public QObject
{
    Q_OBJECT

private Q_SLOTS:
    void otherBytesAreEscapedAndNeverGuessed()
    {
        const DecodedText decoded = decodeFile("Jos\xe9, se\xf1or, é").value();
        QCOMPARE(decoded.text, R"(Jos\xe9, se\xf1or, é)"s);
        QVERIFY(decoded.hasEscapes);
        QVERIFY(!decodeFile("a\0b\0c\0d\0"s));
    }

    void aMarkOrANameDecides()
    {
        const TextEncoding western = SP_MUST(TextEncoding::named(" Windows-1252 "));
        QCOMPARE(decodeFile("Jos\xe9", western).value().text, "José"s);
        QCOMPARE(decodeFile("\xef\xbb\xbfJosé", western).value().text, "José"s);
        QCOMPARE(decodeFile("\xfe\xff\0J\0\xe9"s).value().text, "Jé"s);
        const TextEncoding wide = SP_MUST(TextEncoding::named("utf-16"));
        QCOMPARE(decodeFile("J\0\xe9\0"s, wide).value().text, "Jé"s);
        QCOMPARE(SP_MUST(wide.encode({"Jé"})), "J\0\xe9\0"s);
        for (const char *name : {"klingon", "latin1//IGNORE", "\n\xff"})
            SP_REFUSED(Invalid, TextEncoding::named(name));
    }

    void textThatLooksLikeAnEscapeStaysText()
    {
        const TextEncoding utf8;
        QCOMPARE(SP_MUST(utf8.encode(utf8.decode(R"("\xe9")"))), R"("\xe9")"s);
        DecodedText mixed = utf8.decode("\"\\xe9\" \xe9");
        QCOMPARE(mixed.text, R"("\\xe9" \xe9)"s);
        mixed.text += R"( \x00 \n \xf1)";
        QCOMPARE(SP_MUST(utf8.encode(mixed)), "\"\\xe9\" \xe9 \\x00 \\n \xf1"s);
    }

    void anyBytesComeBackExactly()
    {
        const std::vector<std::string> pieces = {"\\",   "\\",   "x", "e9", "\\xe9", "\xe9",
                                                 "\x81", "\xc3", "é", "a",  "\n"};
        std::mt19937 random(18);
        for (const char *name : {"UTF-8", "WINDOWS-1252", "ASCII"}) {
            const TextEncoding encoding = SP_MUST(TextEncoding::named(name));
            for (int round = 0; round < 2000; ++round) {
                std::string bytes;
                for (size_t count = random() % 12; count > 0; --count)
                    bytes += pieces[random() % pieces.size()];
                const DecodedText decoded = encoding.decode(bytes);
                QVERIFY2(isUtf8(decoded.text) && SP_MUST(encoding.encode(decoded)) == bytes, printable(bytes).c_str());
            }
        }
    }
};

SP_REGISTER_TEST(TextEncodingTest)

} // namespace sandpiper::test

#include "text_encoding_test.moc"
