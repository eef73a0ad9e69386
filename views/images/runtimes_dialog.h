#pragma once

#include "core/gate/host_images.h"
#include "views/common/fleet/live_fleet.h"
#include "views/common/widgets/list_model.h"
#include "views/common/widgets/notices.h"
#include "views/common/widgets/tool_dialog.h"
#include "views/images/image_progress_view.h"

namespace sandpiper {

/// Lists the runtimes and which of them a host has ready. It can edit and build them, and pull any image to the host.
class RuntimesDialog : public ToolDialog
{
    Q_OBJECT

public:
    struct Row
    {
        RuntimeStore::Entry entry;
        Result<std::optional<Image>> image;
    };

    RuntimesDialog(LiveFleet &live, const std::string &host, QWidget *parent);

private:
    using Work = std::function<Result<void>(HostImages &, const ImageProgressSink &, const Call &)>;

    void load(const std::string &nameToSelect = {});
    void showChoices();
    void edit(const std::optional<Runtime> &runtime);
    void askToDelete();
    void prepare();
    void pull();
    void bring(const Work &work, const QString &success);
    void showOutcome(const QString &text, Tone tone);
    [[nodiscard]] const Row *current() const;

    LiveFleet &m_live;
    Result<std::shared_ptr<HostHandle>> m_host;
    ListModel<Row> *m_model;
    QTableView *m_table;
    StatePane *m_pane;
    QPushButton *m_prepare;
    QPushButton *m_new;
    QPushButton *m_edit;
    QPushButton *m_delete;
    QLineEdit *m_image;
    QPushButton *m_pull;
    QPushButton *m_stop;
    ImageProgressView *m_progress;
    QLabel *m_outcome;
    Job m_loading;
    Job m_deleting;
    Job m_bringing;
};

} // namespace sandpiper
