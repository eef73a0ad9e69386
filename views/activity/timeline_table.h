#pragma once

#include "core/model/activity.h"
#include "views/common/widgets/list_model.h"

#include <QTableView>

#include <map>

namespace sandpiper {

/// Lists events. A command unfolds into the programs that it started, and each of those into its own.
class TimelineTable : public QTableView
{
    Q_OBJECT

public:
    /// This many of one parent's programs are listed at first.
    static constexpr int programsPerPage = 1000;

    /// The programs that each unfolded row started itself, by its id.
    using Children = std::map<std::int64_t, std::vector<ActivityEvent>>;

    TimelineTable();

    /// One session reads as a story, oldest first. The fleet reads as news, newest first.
    void setOneSession(bool isOneSession);
    /// `events` are newest first.
    void showEvents(const std::vector<ActivityEvent> &events, const Children &children);

    /// Returns how many programs are wanted of each unfolded row, by its id.
    [[nodiscard]] const std::map<std::int64_t, int> &unfolded() const { return m_unfolded; }
    [[nodiscard]] const ActivityEvent *current() const;
    void choose(std::int64_t id);

Q_SIGNALS:
    void unfoldedChanged();
    void chosenChanged();

protected:
    void keyPressEvent(QKeyEvent *event) override;
    void resizeEvent(QResizeEvent *event) override;

private:
    struct Row
    {
        ActivityEvent event;
        int depth = 0;
        bool isOpen = false;
        bool standsForMore = false; ///< It stands for the programs of `event` that are not listed yet.
    };
    class WhatDelegate;

    [[nodiscard]] static std::vector<ListModel<Row>::Column> columns();
    void addRows(std::vector<Row> &rows, const ActivityEvent &event, int depth, const Children &children) const;
    void fitColumn(int column, const QString &widest);
    void setOpen(const QModelIndex &index, bool isOpen);

    ListModel<Row> *m_model;
    bool m_isOneSession = false;
    std::map<std::int64_t, int> m_unfolded;
};

} // namespace sandpiper
