#pragma once

#include "core/base/system/disk.h"
#include "core/base/units.h"
#include "views/files/file_tree.h"

namespace sandpiper {

/// Lets files be dragged to another program. That takes only paths, so they are fetched to a private folder while the
/// drag lasts, and appear there only once all have arrived.
class DragSource : public QObject
{
    Q_OBJECT

public:
    static constexpr std::uint64_t maxSize = 256 * mebibyte;

    DragSource(FileAccess &access, Banner *report, QWidget *source);
    ~DragSource() override;

    /// Returns when the drag has ended.
    void drag(const std::vector<ChosenFile> &files);

private:
    [[nodiscard]] Result<void> fetch(const std::vector<std::string> &files);

    FileAccess &m_access;
    Workers &m_workers;
    Banner *m_report;
    std::deque<std::shared_ptr<ScratchFolder>> m_folders; ///< Earlier drags' receivers may still be reading.
    std::vector<std::string> m_droppedEarly; ///< They are still fetched, so that a second drag has them at once.
    Job m_fetching;
};

} // namespace sandpiper
