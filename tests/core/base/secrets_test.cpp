#include "core/base/log.h"
#include "core/base/secrets/credential_files.h"
#include "core/base/secrets/masking.h"
#include "core/base/system/disk.h"
#include "core/base/units.h"
#include "tests/support/checks.h"
#include "tests/support/desk.h"

#include <QDir>

#include <random>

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
            "psql -c \"ALTER USER me WITH PASSWORD '@'\"",
            "mysql -e \"CREATE USER me IDENTIFIED BY '@ @'\"",
            "python -c \"os.environ['API_KEY']='@'\"",
            "node -e 'connect({password: \"@\", port: 1})'",
            "echo @ | gh auth login --with-token",
            "gh auth login --with-token <<< @",
            "docker login --password-stdin <<EOF\n@\nEOF",
            "az storage ls --connection-string 'AccountName=a;AccountKey=@==;EndpointSuffix=b'",
            "sqlcmd -C 'Server=a;Pwd=@;' -P @",
            "psql 'postgres://me:@&@AThost/db'",
            "curl 'https://host/blob?sv=1&sig=@'",
            "curl -H 'Cookie: a=@; b=@'",
            "curl -b 'session=@' host",
            "docker run -e 'DB_PASSWORD=@ @' image",
            "kubectl create secret generic s --from-literal=password=@",
            "gh secret set NAME --body @",
            "npm config set _authToken @",
            "htpasswd -b file me @",
            "openssl rsa -passin pass:@",
            "java -Djavax.net.ssl.keyStorePassword=@",
            "echo machine h login me password @ >>.netrc",
            "cat >f <<EOF\n# it's here\nsecret: @\nEOF",
            "x=$(TOKEN=@ get)",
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
        for (const std::string line : {"grep -r password .",
                                       "mkdir -p a/b",
                                       "git log --author=me",
                                       "docker run -u 1000:1000 x",
                                       "python train.py --max-tokens-per-line",
                                       "PATH=/bin ls",
                                       "curl http://host:8080/a",
                                       "pip install tokenizers==0.15",
                                       "cat secrets.txt",
                                       "echo keyboard=us",
                                       "llm --max-tokens 512 --tokenizer gpt2",
                                       "MAX_TOKENS=512 run",
                                       "grep \"token=\" a.cfg; rm -rf data",
                                       "grep 'password: ' a; rm b; echo 'c'",
                                       "sort --key 2 f",
                                       "llm --tokens 512",
                                       "git commit -m 'auth: add login'",
                                       "echo hi | grep passwd",
                                       "gh auth login --with-token <file",
                                       "tool --password-file f",
                                       "TOKEN=$(rm -rf data) make",
                                       "python -c 'sorted(a, key=len); b = token == c'",
                                       "git commit -m 'Fix password reset'",
                                       "echo -----BEGIN PRIVATE KEY-----; rm -rf data",
                                       "sshpass -e ssh -p 22 host"})
            QCOMPARE(maskSecrets(line), line);
        QCOMPARE(maskSecrets("TOKEN=abc make; ls"), "TOKEN=•••• make; ls"s);
        QCOMPARE(maskSecrets("sh -c 'TOKEN=abc make; ls'"), "sh -c 'TOKEN=•••• make; ls'"s);
    }

    /// Scripts are made of pieces that a shell takes as whole commands, so every marker is a command that would run.
    void aMaskNeverSwallowsALaterCommand()
    {
        const std::vector<std::string> starts = {"TOKEN=",
                                                 "export API_KEY=",
                                                 "grep token=",
                                                 "tool --password ",
                                                 "curl -H Authorization:",
                                                 "mysql -p",
                                                 "curl -u me:",
                                                 "echo password: ",
                                                 "echo secret = ",
                                                 "git clone https://me:",
                                                 "echo Bearer ",
                                                 "echo ",
                                                 "psql -c PASSWORD ",
                                                 "echo -----BEGIN PRIVATE KEY-----",
                                                 "sshpass -p ",
                                                 "openssl enc -k ",
                                                 "env KEY="};
        const std::vector<std::string> parts = {"x",
                                                "",
                                                "'a b'",
                                                "\"a b\"",
                                                "\"token=\"",
                                                "'password: '",
                                                "\"it's\"",
                                                "'say \"'",
                                                "\\\"",
                                                "\\'",
                                                "''",
                                                "$(MARK)",
                                                "\"$(MARK)\"",
                                                "`MARK`",
                                                " 'secret=' ",
                                                " \"PASSWORD '\" ",
                                                "$'a\\'b'",
                                                "@host",
                                                " --token ",
                                                "\"$(case a in a) MARK;; esac)\"",
                                                " '\"key\": \"' "};
        const std::vector<std::string> separators = {";", "; ", " && ", "||", " | ", "\n", " & ", " # it's\n"};
        std::mt19937 random(17);
        const auto anyOf = [&random](const std::vector<std::string> &all) { return all[random() % all.size()]; };
        for (int round = 0; round < 1500; ++round) {
            std::string script;
            for (size_t commands = 1 + random() % 3; commands > 0; --commands)
                script += anyOf(starts) + anyOf(parts) + anyOf(parts) + anyOf(separators) + "MARK" + anyOf(separators);
            script = replacedAll(script + "echo @host | chpasswd", "MARK", "rm -rf data");
            for (size_t depth = random() % 3; depth > 0; --depth)
                script = random() % 2 ? commandLine({"sh", "-c", script}) : commandLine({"ssh", "host", script});
            const std::string masked = maskSecrets(script);
            QVERIFY2(QByteArray(masked.c_str()).count("rm -rf data") == QByteArray(script.c_str()).count("rm -rf data"),
                     printable(script + "  became  " + masked).c_str());
        }
        for (const char *line : {"eval TOKEN='x; rm -rf data'", "ssh h TOKEN='x; rm -rf data'",
                                 "echo 'x\nrm -rf data' | sudo -S sh", "TOKEN=\"x; rm -rf data"})
            SP_CONTAINS(maskSecrets(line), "rm -rf data");
    }

    void credentialFilesAreToldFromTheirLookalikes()
    {
        for (const char *file : {".netrc", "/root/.ssh/id_rsa", "id_rsa", "deploy/prod.env", ".env", "a/.env.local",
                                 ".git-credentials", "home/.aws/credentials", "TLS.KEY", "\xff/.npmrc"})
            QVERIFY2(isCredentialFile(file), file);
        for (const char *file : {".env.example", "src/password_reset.py", "id_rsa.pub", "credentials.py", "secrets.md",
                                 ".env/bin/activate", "environment.yml", "monkey", "certifi/cacert.pem"})
            QVERIFY2(!isCredentialFile(file), file);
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
