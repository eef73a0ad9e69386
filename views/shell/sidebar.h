#pragma once

#include "core/model/hosts/host_config.h"
#include "core/model/sessions/session_info.h"
#include "views/common/widgets/list_model.h"

#include <QListView>

namespace sandpiper {

/// Somewhere the window can go.
struct Place
{
    enum Kind { Heading, Sessions, Approvals, Alerts, Summary, Activity, Usage, Policy, Host, AddHost, Session };

    Kind kind = Sessions;
    SessionKey key; ///< For a host, only the key's host is set.

    bool operator==(const Place &) const = default;
};

struct SidebarItem
{
    Place place;
    QString title;
    QString note; ///< At the right: a count, or what is wrong.
    QString mark; ///< Before the title, in the item's tone.
    Tone tone = Tone::Muted;
    QString toolTip;
    bool isUrgent = false; ///< The note stands out.
    std::string hostColour;
    std::optional<HostConfig> host; ///< For the icon of its kind.

    bool operator==(const SidebarItem &) const = default;
};

/// The window's navigation. It shows the items that it is given and says which was chosen.
class Sidebar : public QListView
{
    Q_OBJECT

public:
    Sidebar();

    void setItems(const std::vector<SidebarItem> &items, const Place &here);
    [[nodiscard]] const std::vector<SidebarItem> &items() const { return m_model->rows(); }
    [[nodiscard]] const Place &here() const { return m_here; }

Q_SIGNALS:
    void chosen(const sandpiper::Place &place);
    void menuRequested(const sandpiper::Place &place, const QPoint &onScreen);

protected:
    void keyPressEvent(QKeyEvent *event) override;

private:
    ListModel<SidebarItem> *m_model;
    Place m_here;
};

} // namespace sandpiper
