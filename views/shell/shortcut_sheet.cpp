#include "views/shell/shortcut_sheet.h"

#include "views/common/widgets/widgets.h"
#include "views/shell/window_keys.h"

#include <QGridLayout>

namespace sandpiper {
namespace {

using KeyGroup = std::pair<QString, std::vector<std::pair<QString, QString>>>;

QLayout *makeKeyColumn(const std::vector<KeyGroup> &groups)
{
    auto *grid = new QGridLayout;
    grid->setHorizontalSpacing(16);
    grid->setVerticalSpacing(6);
    int row = 0;
    for (const auto &[title, keys] : groups) {
        grid->addWidget(makeLabel(title, "title"), row++, 0, 1, 2);
        for (const auto &[key, action] : keys) {
            grid->addWidget(makeLabel(key, "muted"), row, 0);
            grid->addWidget(makeLabel(action), row++, 1);
        }
        grid->setRowMinimumHeight(row++, 10);
    }
    grid->setRowStretch(row, 1);
    return grid;
}

} // namespace

ShortcutSheet::ShortcutSheet(QWidget *parent)
    : QDialog(parent)
{
    const KeyGroup everywhere = {tr("Everywhere"),
                                 {{window_keys::commands, tr("Find a command or a session")},
                                  {window_keys::runAgent, tr("Run an agent")},
                                  {window_keys::newSandbox, tr("New sandbox")},
                                  {window_keys::sessions, tr("Go to Sessions")},
                                  {"Ctrl+F", tr("Filter or search")},
                                  {window_keys::settings, tr("Settings")},
                                  {window_keys::sheet, tr("Show these shortcuts")},
                                  {window_keys::quit, tr("Quit")}}};
    const KeyGroup sessions = {tr("Sessions"),
                               {{"Enter", tr("Open")},
                                {"T, R, F", tr("Terminal, review, files")},
                                {"H, L", tr("Activity, logs")},
                                {"S, P, W", tr("Stop, pause, start or wake")},
                                {"Q", tr("Quarantine")},
                                {"A", tr("Go to Approvals")},
                                {"G", tr("Search their files")},
                                {"/", tr("Filter")},
                                {"Delete", tr("Remove")},
                                {"Ctrl+C", tr("Copy the rows")},
                                {"Esc", tr("Select none")}}};
    const KeyGroup page = {tr("An open session"),
                           {{tr("Ctrl+1 to Ctrl+6"), tr("Its tabs")},
                            {"Ctrl+PgUp, PgDn", tr("Previous tab, next tab")},
                            {window_keys::closePage, tr("Close its page")}}};
    const KeyGroup files = {tr("Files"),
                            {{"Backspace", tr("Go up")},
                             {"Ctrl+L", tr("Type a path")},
                             {"Ctrl+H", tr("Show hidden files")},
                             {"Ctrl+Shift+F", tr("Search the workspace")},
                             {"F2", tr("Rename")},
                             {"F5", tr("Refresh")},
                             {"Ctrl+S", tr("Save an edit")}}};
    const KeyGroup changes = {tr("Changes"),
                              {{"J, K", tr("Next file, previous file")},
                               {"N, P", tr("Next hunk, previous hunk")},
                               {"V", tr("Mark the file as viewed")},
                               {"T", tr("Take the file, or leave it out")},
                               {"X", tr("Take the hunk, or leave it out")},
                               {"C", tr("Write a note on the line")},
                               {"Enter", tr("Show more unchanged lines")}}};
    const KeyGroup terminal = {tr("Terminal"),
                               {{"Ctrl+Shift+C, V", tr("Copy, paste")},
                                {"Ctrl+Shift+T", tr("New terminal")},
                                {"Ctrl+Shift+F", tr("Find")},
                                {"Ctrl++, Ctrl+-", tr("Text size")}}};

    QPushButton *close = makeButton("close", tr("Close"), "primary");
    connect(close, &QPushButton::clicked, this, &QDialog::accept);
    QLabel *note = makeLabel(tr("In a terminal, Ctrl with a letter goes to the shell: add Shift."), "muted");
    setObjectName("shortcutSheet");
    setWindowTitle(tr("Keyboard shortcuts"));
    setAttribute(Qt::WA_DeleteOnClose);
    setLayout(makeColumn({makeRow({makeKeyColumn({everywhere, sessions}), makeKeyColumn({files, terminal}),
                                   makeKeyColumn({page, changes})},
                                  {}, 36),
                          makeRow({note, Stretch(), close})},
                         {pageMargin, pageMargin, pageMargin, pageMargin}, 12));
}

} // namespace sandpiper
