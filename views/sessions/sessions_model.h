#pragma once

#include "core/monitor/session_filter.h"
#include "views/common/async/throttle.h"
#include "views/sessions/session_columns.h"

#include <bitset>
#include <deque>
#include <unordered_map>

namespace sandpiper {

/// The sessions that the table shows, in its order and under the headings of their groups. It is never reset, so a
/// selection lasts. QSortFilterProxyModel has no headings, and takes a pass over all rows for each one that moves.
class SessionsModel : public QAbstractTableModel
{
    Q_OBJECT
    Q_PROPERTY(bool isJudging READ isJudging)

public:
    enum Tab { All, Attention, ToReview, Running, Asleep, TabCount };

    struct Choice
    {
        std::string host; ///< Empty for all.
        bool allContainers = false;
        SessionFilter filter;
        Tab tab = All;
    };

    SessionsModel(LiveFleet &live, QObject *parent);

    [[nodiscard]] const Choice &choice() const { return m_choice; }
    void choose(Choice choice);
    void sort(int column, Qt::SortOrder order) override;
    void groupBy(std::optional<SessionColumn::Id> column);

    /// Returns whether a new choice or order is still being worked out, which on a huge fleet takes several turns of
    /// the event loop. The table stays as it was until then.
    [[nodiscard]] bool isJudging() const { return !m_unjudged.empty(); }

    /// Hides or shows the sessions under a heading. Does nothing for another row.
    void toggleGroup(int row);
    void unfoldAll();
    /// Brings the totals in the groups' headings up to date. That reads every row, so it is not done for each change.
    void addUpGroups();
    /// Returns how many sessions the tab would show.
    [[nodiscard]] int countOf(Tab tab) const { return m_counts.at(tab); }
    [[nodiscard]] bool isFolded(int row) const { return m_folded.contains(m_order.at(row)->status.group); }

    /// Returns the host of a session, or that a heading stands for.
    [[nodiscard]] std::string hostAt(int row) const;

    /// Returns the session in a row, or null for a heading.
    [[nodiscard]] const SessionRow *sessionAt(int row) const { return m_order.at(row)->row; }
    [[nodiscard]] Cell cellAt(const QModelIndex &index) const;

    // These two include those of folded groups.
    [[nodiscard]] size_t sessionCount() const { return m_shown.size(); }
    [[nodiscard]] std::vector<const SessionRow *> sessions() const;

    [[nodiscard]] int rowCount(const QModelIndex &parent = {}) const override;
    [[nodiscard]] int columnCount(const QModelIndex &parent = {}) const override;
    [[nodiscard]] Qt::ItemFlags flags(const QModelIndex &index) const override;
    [[nodiscard]] QVariant data(const QModelIndex &index, int role) const override;
    [[nodiscard]] QVariant headerData(int section, Qt::Orientation orientation, int role) const override;

Q_SIGNALS:
    void judged();

private:
    /// All that decides whether a session is shown, and where.
    struct Status
    {
        bool isShown = false;
        std::bitset<TabCount> tabs;
        std::string group;
        double number = 0;
        std::string text;
        std::string name;

        bool operator==(const Status &) const = default;
    };

    struct Line
    {
        const SessionRow *row = nullptr; ///< Owned by the live fleet. Null for a heading, and for a spare line.
        Status status;
        int place = -1; ///< Below zero while it is not in the table.
        int members = 0;
        bool isMisplaced = false;
        bool isUnsorted = false; ///< The order has changed since it was judged.
    };

    void merge(const std::vector<SessionKey> &keys);
    void drop(const std::vector<SessionKey> &keys);
    [[nodiscard]] Line &lineOf(const SessionRow &row);
    void judgeAll();
    void judgeSome();
    void setStatus(Line &line, Status status);
    void misplace(Line &line);
    void putInOrder();
    void sortIn();
    void layOut();
    void moveTo(std::vector<Line *> order);

    [[nodiscard]] Status statusOf(const SessionRow &row, Timestamp at) const;
    [[nodiscard]] bool comesBefore(const Line *one, const Line *other) const;
    [[nodiscard]] std::vector<Line *> withHeadings();
    [[nodiscard]] Cell headingCell(const Line &heading, int column) const;

    LiveFleet &m_live;
    Choice m_choice;
    SessionColumn::Id m_sortedBy = SessionColumn::State;
    Qt::SortOrder m_sortOrder = Qt::AscendingOrder;
    std::optional<SessionColumn::Id> m_groupedBy;

    std::deque<Line> m_lines; ///< They lie together in memory, since every move of a row visits them all.
    std::unordered_map<const SessionRow *, Line *> m_sessions;
    std::vector<Line *> m_spare;
    std::vector<Line *> m_unjudged;
    std::map<std::string, Line> m_headings;
    std::vector<Line *> m_misplaced;
    std::set<std::string> m_folded;
    std::map<std::string, std::array<std::optional<double>, SessionColumn::Count>> m_totals; ///< By group.
    std::array<int, TabCount> m_counts = {};
    std::vector<Line *> m_sorted; ///< The sessions that fit the choice, as far as they have been judged.
    std::vector<Line *> m_shown;  ///< The same, as of when all of them last had been.
    std::vector<Line *> m_order;  ///< The table's rows.
    Throttle m_judging{0ms, [this] { judgeSome(); }};
};

} // namespace sandpiper
