#include "core/base/system/disk.h"
#include "core/base/system/program_file.h"
#include "tests/support/checks.h"
#include "tests/support/real_sshd.h"

#include <QTemporaryDir>

#include <sys/wait.h>
#include <thread>
#include <unistd.h>

namespace sandpiper::test {

class ProgramFileTest : public QObject
{
    Q_OBJECT

private Q_SLOTS:
    void itRunsAtOnceThoughAnotherThreadForks()
    {
        const QTemporaryDir folder;
        const std::string file = folder.filePath("program").toStdString();
        const std::string bytes = SP_MUST(readFile("/bin/true", INT_MAX));
        const std::jthread forking([](const std::stop_token &stop) {
            while (!stop.stop_requested()) {
                const pid_t child = fork();
                if (child == 0)
                    _exit(usleep(2000));
                waitpid(child, nullptr, 0);
            }
        });
        for (int round = 0; round < 200; ++round) {
            SP_MUST(saveProgram(file, bytes));
            SP_MUST(runProgram(file.c_str(), {}));
        }
    }
};

SP_REGISTER_TEST(ProgramFileTest)

} // namespace sandpiper::test

#include "program_file_test.moc"
