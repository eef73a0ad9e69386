#include "views/shell/sidebar.h"

#include "views/common/host_colour.h"
#include "views/common/words.h"

#include <QKeyEvent>
#include <QPainter>
#include <QStyledItemDelegate>

#include <algorithm>

namespace sandpiper {
namespace {

QIcon iconOfItem(const SidebarItem &item)
{
    static const std::map<Place::Kind, const char *> pages = {
        {Place::Sessions, "sessions"}, {Place::Approvals, "approvals"}, {Place::Alerts, "alerts"},
        {Place::Summary, "summary"},   {Place::Activity, "activity"},   {Place::Usage, "usage"},
        {Place::Policy, "policy"}};
    if (item.host)
        return iconOf(*item.host);
    return pages.contains(item.place.kind) ? Theme::icon(pages.at(item.place.kind)) : QIcon();
}

class SidebarModel final : public ListModel<SidebarItem>
{
public:
    explicit SidebarModel(QObject *parent)
        : ListModel({{{}, cellOf}}, identityOf, parent)
    {}

    [[nodiscard]] Qt::ItemFlags flags(const QModelIndex &index) const override
    {
        const bool isHeading = index.isValid() && rows().at(index.row()).place.kind == Place::Heading;
        return isHeading ? Qt::NoItemFlags : ListModel::flags(index);
    }

private:
    static Cell cellOf(const SidebarItem &item) { return {(item.title + ' ' + item.note).trimmed(), item.toolTip}; }

    static std::string identityOf(const SidebarItem &item)
    {
        return std::to_string(item.place.kind) + item.place.key.host + '/' + item.place.key.id;
    }
};

class SidebarDelegate final : public QStyledItemDelegate
{
public:
    explicit SidebarDelegate(Sidebar *sidebar)
        : QStyledItemDelegate(sidebar)
        , m_sidebar(*sidebar)
    {}

    [[nodiscard]] QSize sizeHint(const QStyleOptionViewItem &, const QModelIndex &index) const override
    {
        return {100, m_sidebar.items().at(index.row()).place.kind == Place::Heading ? 38 : 30};
    }

    void paint(QPainter *painter, const QStyleOptionViewItem &option, const QModelIndex &index) const override
    {
        const SidebarItem &item = m_sidebar.items().at(index.row());
        const ThemeColours &colours = Theme::colours();
        const bool isHere = item.place == m_sidebar.here();
        QRect area = option.rect.adjusted(18, 0, -18, 0);
        const auto write = [&](const QString &text, int pixels, QFont::Weight weight, const QColor &colour, int flags) {
            QFont font = option.font;
            font.setPixelSize(pixels);
            font.setWeight(weight);
            const QString fitted = QFontMetrics(font).elidedText(text, Qt::ElideMiddle, area.width());
            painter->setFont(font);
            painter->setPen(colour);
            painter->drawText(area, flags, fitted);
            return QFontMetrics(font).horizontalAdvance(fitted);
        };

        painter->save();
        if (item.place.kind == Place::Heading) {
            area.adjust(0, 0, 0, -6);
            write(item.title.toUpper(), 11, QFont::DemiBold, colours.muted, Qt::AlignBottom);
        } else {
            painter->setRenderHint(QPainter::Antialiasing);
            painter->setPen(option.state & QStyle::State_HasFocus ? QPen(colours.accent) : Qt::NoPen);
            painter->setBrush(isHere ? QBrush(colours.selection) : Qt::NoBrush);
            painter->drawRoundedRect(QRectF(option.rect).adjusted(8.5, 0.5, -8.5, -0.5), 6, 6);
            paintHostMark(*painter, option.rect.adjusted(0, 2, 0, -2), item.hostColour);

            write(item.mark, 13, QFont::Normal, colours.of(item.tone), Qt::AlignVCenter);
            if (item.mark.isEmpty())
                iconOfItem(item).paint(painter, QRect(area.left(), area.center().y() - 7, 16, 16));
            area.adjust(item.place.kind == Place::AddHost ? 0 : 24, 0, 0, 0);
            area.adjust(0, 0,
                        -write(item.note, 11, item.isUrgent ? QFont::Bold : QFont::Normal,
                               item.isUrgent ? colours.warning : colours.muted, Qt::AlignVCenter | Qt::AlignRight)
                            - 6,
                        0);
            write(item.title, 13, isHere ? QFont::DemiBold : QFont::Normal,
                  item.place.kind == Place::AddHost ? colours.muted : colours.text, Qt::AlignVCenter);
        }
        painter->restore();
    }

private:
    const Sidebar &m_sidebar;
};

} // namespace

Sidebar::Sidebar()
    : m_model(new SidebarModel(this))
{
    setObjectName("sidebar");
    setAccessibleName(tr("Pages, hosts and open sessions"));
    setFixedWidth(220);
    setViewportMargins(0, 12, 0, 0);
    setModel(m_model);
    setItemDelegate(new SidebarDelegate(this));
    setSelectionMode(NoSelection);
    setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    setContextMenuPolicy(Qt::CustomContextMenu);

    connect(this, &QListView::clicked, this,
            [this](const QModelIndex &index) { Q_EMIT chosen(Place(items().at(index.row()).place)); });
    connect(this, &QWidget::customContextMenuRequested, this, [this](const QPoint &point) {
        if (const QModelIndex index = indexAt(point); index.isValid())
            Q_EMIT menuRequested(Place(items().at(index.row()).place), viewport()->mapToGlobal(point));
    });
}

void Sidebar::setItems(const std::vector<SidebarItem> &items, const Place &here)
{
    if (items != m_model->rows())
        m_model->update(items);
    if (std::exchange(m_here, here) == here)
        return;
    const auto current = std::ranges::find(items, here, &SidebarItem::place);
    setCurrentIndex(m_model->index(static_cast<int>(current - items.begin()), 0));
    viewport()->update();
}

void Sidebar::keyPressEvent(QKeyEvent *event)
{
    const bool chooses =
        event->key() == Qt::Key_Return || event->key() == Qt::Key_Enter || event->key() == Qt::Key_Space;
    if (chooses && currentIndex().isValid())
        Q_EMIT chosen(Place(items().at(currentIndex().row()).place));
    else
        QListView::keyPressEvent(event);
}

} // namespace sandpiper
