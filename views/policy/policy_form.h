#pragma once

#include "views/common/widgets/widgets.h"
#include "views/policy/policy_draft.h"

#include <QScrollArea>

namespace sandpiper {

/// Shows the fields of a policy: those of the whole service in groups, or a card for each runtime.
class PolicyForm : public QScrollArea
{
    Q_OBJECT

public:
    enum class Part { Service, Runtimes };

    explicit PolicyForm(Part part);

    /// The draft must have a base. `whyLocked` is empty if it can be edited.
    void showDraft(const PolicyDraft &draft, const QString &whyLocked);

Q_SIGNALS:
    void typed(const sandpiper::PolicyKey &key, const QString &text);

private:
    struct Row
    {
        PolicyKey key;
        QLineEdit *field = nullptr;
        QComboBox *choice = nullptr; ///< Instead of the field.
        ElidedLabel *note = nullptr;
    };

    void build(const ServicePolicy &policy);
    void addServiceRows(QBoxLayout &sheet, const ServicePolicy &policy);
    [[nodiscard]] QWidget *makeRuntimeCard(const ServiceRuntime &runtime, const ServicePolicy &policy);
    [[nodiscard]] QBoxLayout *makeEditableRow(const PolicyKey &key, const ServicePolicy &policy, int indent);
    static void showRow(const Row &row, const PolicyDraft &draft, const PolicyValues &after);

    Part m_part;
    std::vector<std::string> m_builtFrom; ///< Everything that the layout depends on.
    std::vector<Row> m_rows;
};

} // namespace sandpiper
