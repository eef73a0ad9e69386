#include "core/base/disk.h"
#include "core/base/log.h"
#include "core/base/secrets.h"
#include "core/base/units.h"
#include "tests/support/checks.h"
#include "tests/support/desk.h"

#include <QDir>

namespace sandpiper::test {

class SecretsTest : public QObject
{
    Q_OBJECT

private Q_SLOTS:
    void masksSecretsHoweverTheCommandIsQuoted()
    {
        const std::string secret = "s3cr3tValue0123456789xyz";
        const std::vector<std::string> scripts = {
            "export API_KEY=@",
            "GITHUB_TOKEN='@ @' make",
            "PGPASSWORD=\"@ @\" psql",
            "env MYSQL_PWD=@ mysql",
            "AWS_SECRET_ACCESS_KEY=@ aws",
            "tool --password @",
            "tool --api-key=@",
            "swerex-remote --auth-token @",
            "curl -H 'Authorization: Bearer @'",
            "curl -H \"X-Api-Key: @\"",
            "curl -u me:@ host",
            "git clone https://me:@AThost/r",
            "curl 'host/?a=1&access_token=@&b=2'",
            "curl -d '{\"password\": \"@\"}'",
            "mysql -uroot -p@",
            "sshpass -p @ ssh h",
            "docker login -u me -p @",
            "redis-cli -a @",
            "curl -H 'PRIVATE-TOKEN: @'",
            "curl -H \"api-key:@\"",
            "python -c 'password = \"@\"'",
            "echo password: @ >f",
            "git clone https://@AThost/r",
            "echo @ | docker login --password-stdin",
            "echo root:@ | chpasswd",
            "openssl enc -k @",
            "echo sk-@",
            "echo ghp_@",
            "aws configure set aws_secret_access_key @",
            "echo '-----BEGIN RSA PRIVATE KEY-----\n@\n-----END RSA PRIVATE KEY-----'",
            "\xff TOKEN=@"};
        for (const std::string &pattern : scripts) {
            const std::string script =
                QByteArray(pattern.c_str()).replace("@", secret.c_str()).replace("AThost", "@host").toStdString();
            for (const std::string &line : {script, commandLine({"sh", "-c", script})})
                QVERIFY2(!contains(maskSecrets(line), "s3cr3t"), printable(maskSecrets(line)).c_str());
        }
        QVERIFY(!contains(maskSecrets(commandLine({"env", "TOKEN=two words"})), "words"));
    }

    void leavesOrdinaryCommandsAlone()
    {
        for (const std::string line :
             {"grep -r password .", "mkdir -p a/b", "git log --author=me", "docker run -u 1000:1000 x",
              "python train.py --max-tokens-per-line", "PATH=/bin ls", "curl http://host:8080/a",
              "pip install tokenizers==0.15", "cat secrets.txt", "echo keyboard=us"})
            QCOMPARE(maskSecrets(line), line);
        QCOMPARE(maskSecrets("TOKEN=abc make; ls"), "TOKEN=•••• make; ls"s);
        QCOMPARE(maskSecrets("sh -c 'TOKEN=abc make; ls'"), "sh -c 'TOKEN=•••• make; ls'"s);
    }

    void theLogHoldsNoSecretIsPrivateAndRotates()
    {
        const Desk desk;
        const std::string file = desk.scratch("state/sandpiper.log");
        log::open(file);
        log::warning("failed: https://me:hunter2@host\nforged line");
        const std::string text = SP_MUST(readFile(file, mebibyte));
        SP_CONTAINS(text, "https://me:••••@host\\nforged line");
        QVERIFY(!(QFile::permissions(file.c_str()) & (QFile::ReadGroup | QFile::ReadOther)));

        for (int line = 0; line < 100; ++line)
            log::info(std::string(100 * kibibyte, '.'));
        QCOMPARE(QDir(desk.scratch("state").c_str()).entryList(QDir::Files).size(), 4);
    }
};

SP_REGISTER_TEST(SecretsTest)

} // namespace sandpiper::test

#include "secrets_test.moc"
