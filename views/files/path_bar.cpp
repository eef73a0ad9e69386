#include "views/files/path_bar.h"

#include "core/base/path.h"
#include "views/common/widgets/widgets.h"
#include "views/common/words.h"

#include <QFocusEvent>

namespace sandpiper {

PathBar::PathBar()
    : m_crumbs(new QFrame)
    , m_field(makeField("path", tr("Path of a folder or a file")))
{
    m_crumbs->setObjectName("crumbs");
    m_crumbs->setLayout(makeRow({}, {4, 0, 4, 0}, 0));
    m_crumbs->layout()->setSizeConstraint(QLayout::SetNoConstraint);
    m_crumbs->setCursor(Qt::IBeamCursor);
    m_crumbs->setToolTip(tr("Click, or press Ctrl+L, to type a path"));
    addWidget(m_crumbs);
    addWidget(m_field);
    setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
    setMinimumWidth(120);
    m_crumbs->installEventFilter(this);
    m_field->installEventFilter(this);

    addShortcut(m_field, Qt::Key_Escape, [this] { Q_EMIT typingEnded(); });
    connect(m_field, &QLineEdit::returnPressed, this, [this] {
        // The field shows some bytes as escapes, so unless it was edited it stands for the folder itself.
        const bool isEdited = m_field->text() != shown(m_folder);
        Q_EMIT pathTyped(isEdited ? path::resolve(m_folder, m_field->text().trimmed().toStdString()) : m_folder);
        Q_EMIT typingEnded();
    });
}

void PathBar::setFolder(const std::string &folder)
{
    if (std::exchange(m_folder, folder) != folder)
        layOutCrumbs();
}

void PathBar::startTyping()
{
    m_field->setText(shown(m_folder));
    setCurrentWidget(m_field);
    m_field->setFocus(Qt::ShortcutFocusReason);
}

void PathBar::layOutCrumbs()
{
    auto *row = static_cast<QBoxLayout *>(m_crumbs->layout());
    while (const std::unique_ptr<QLayoutItem> item{row->takeAt(0)}) {
        if (QWidget *old = item->widget()) {
            old->hide();
            old->deleteLater();
        }
    }
    row->addStretch(1);

    // Buttons are added from the end of the path, for as long as there is room.
    constexpr int widestName = 180;
    constexpr int spaceAroundName = 20;
    int room = width() - 3 * spaceAroundName;
    for (std::string folder = m_folder; !folder.empty(); folder = path::parent(folder)) {
        const QString name =
            folder == "/" ? "/" : fontMetrics().elidedText(shown(path::name(folder)), Qt::ElideMiddle, widestName);
        room -= fontMetrics().horizontalAdvance(name) + spaceAroundName;
        const bool fits = room >= 0 || folder == m_folder || folder == "/";
        QPushButton *crumb = makeButton("crumb", fits ? withoutMnemonic(name) : "…");
        crumb->setToolTip(plainToolTip(shown(folder)));
        crumb->setCursor(Qt::ArrowCursor);
        crumb->setFocusPolicy(Qt::NoFocus);
        connect(crumb, &QPushButton::clicked, this, [this, folder] { Q_EMIT folderChosen(folder); });
        if (folder != m_folder && folder != "/")
            row->insertWidget(0, makeLabel("/", "muted"));
        row->insertWidget(0, crumb);
        if (!fits || folder == "/")
            break;
    }
}

void PathBar::resizeEvent(QResizeEvent *event)
{
    QStackedWidget::resizeEvent(event);
    layOutCrumbs();
}

bool PathBar::eventFilter(QObject *watched, QEvent *event)
{
    if (watched == m_crumbs && event->type() == QEvent::MouseButtonRelease)
        startTyping();
    if (watched == m_field && event->type() == QEvent::FocusOut) {
        const Qt::FocusReason reason = static_cast<QFocusEvent *>(event)->reason();
        if (reason != Qt::PopupFocusReason && reason != Qt::ActiveWindowFocusReason)
            setCurrentWidget(m_crumbs);
    }
    return false;
}

} // namespace sandpiper
