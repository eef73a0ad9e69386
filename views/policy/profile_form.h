#pragma once

#include "core/policy/profile_fields.h"

#include <QScrollArea>

namespace sandpiper {

/// Every setting of one profile, as it is typed.
class ProfileForm : public QScrollArea
{
    Q_OBJECT

public:
    using Texts = std::map<std::string_view, QString>; ///< By key.

    ProfileForm();

    [[nodiscard]] static Texts textsOf(const Profile &profile);

    void setTexts(const Texts &texts);
    [[nodiscard]] Texts texts() const;

    /// Returns the profile as typed. Marks any invalid fields, and fails with the first error.
    [[nodiscard]] Result<Profile> profile(const std::string &name);

Q_SIGNALS:
    void edited();

private:
    [[nodiscard]] QWidget *makeControl(const ProfileField &field);

    std::map<std::string_view, QWidget *> m_controls;
};

} // namespace sandpiper
