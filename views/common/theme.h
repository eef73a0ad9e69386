#pragma once

#include <QColor>
#include <QFont>
#include <QIcon>
#include <QObject>

#include <optional>

class QDBusVariant;

namespace sandpiper {

/// What a colour means. No state is shown by its tone alone.
enum class Tone { Plain, Muted, Good, Warning, Bad, Asleep, Busy };

struct ThemeColours
{
    QColor page;
    QColor panel;
    QColor border;
    QColor text;
    QColor muted;
    QColor faint;
    QColor accent;
    QColor onAccent;
    QColor selection;
    QColor good;
    QColor warning;
    QColor bad;
    QColor asleep;

    [[nodiscard]] QColor of(Tone tone) const;

    /// Returns a tint of the tone that is faint enough to go behind text.
    [[nodiscard]] QColor washOf(Tone tone) const;
};

/// Gives the application its font, palette and style sheet, all from one set of colour tokens.
class Theme : public QObject
{
    Q_OBJECT

public:
    enum class Choice { FollowDesktop, Light, Dark };

    explicit Theme(Choice choice, QObject *parent = nullptr);

    void choose(Choice choice);

    /// Call once the window is built: under a style sheet, each widget is styled again whenever it gets a parent.
    static void styleWidgets();

    /// Returns the theme's colours, for code that does its own painting.
    [[nodiscard]] static const ThemeColours &colours();
    [[nodiscard]] static QFont codeFont();
    [[nodiscard]] static QIcon icon(const QString &name);

private Q_SLOTS:
    void takeDesktopSetting(const QString &group, const QString &key, const QDBusVariant &value);

private:
    void askDesktop();
    void apply();

    Choice m_choice;
    bool m_desktopIsDark;
    std::optional<bool> m_appliedDark;
};

} // namespace sandpiper
