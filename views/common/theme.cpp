#include "views/common/theme.h"

#include <QApplication>
#include <QDBusConnection>
#include <QDBusMessage>
#include <QDBusPendingCallWatcher>
#include <QDBusPendingReply>
#include <QFile>
#include <QFontDatabase>
#include <QPainter>
#include <QPalette>
#include <QPixmapCache>
#include <QPointer>
#include <QSvgRenderer>
#include <QTimer>

#include <algorithm>

namespace sandpiper {
namespace {

const ThemeColours lightColours = {
    .page = 0xffffff,
    .panel = 0xf4f5f7,
    .border = 0xe1e4e9,
    .text = 0x1b1f27,
    .muted = 0x626b7b,
    .faint = 0xb0b6c1,
    .accent = 0x2461d6,
    .onAccent = 0xffffff,
    .selection = 0xe4edfc,
    .good = 0x17803f,
    .warning = 0xa15c00,
    .bad = 0xcf2e2e,
    .asleep = 0x6455d0,
};

const ThemeColours darkColours = {
    .page = 0x16191e,
    .panel = 0x1c2027,
    .border = 0x2b303a,
    .text = 0xe3e7ee,
    .muted = 0x939cab,
    .faint = 0x555d6b,
    .accent = 0x6ea1ff,
    .onAccent = 0x10141a,
    .selection = 0x21314f,
    .good = 0x4fc47e,
    .warning = 0xe6a538,
    .bad = 0xf7766f,
    .asleep = 0xa79bff,
};

const ThemeColours *currentColours = &lightColours;

// Qt 6.4 does not report the desktop's colour scheme, so it is read from the settings portal.
const QString portalService = "org.freedesktop.portal.Desktop";
const QString portalPath = "/org/freedesktop/portal/desktop";
const QString portalSettings = "org.freedesktop.portal.Settings";
const QString appearanceGroup = "org.freedesktop.appearance";
const QString schemeKey = "color-scheme";

QString styleSheetWith(const ThemeColours &c)
{
    const QHash<QString, QColor> tokens = {
        {"page", c.page},
        {"panel", c.panel},
        {"border", c.border},
        {"text", c.text},
        {"muted", c.muted},
        {"faint", c.faint},
        {"accent", c.accent},
        {"onAccent", c.onAccent},
        {"selection", c.selection},
        {"good", c.good},
        {"warning", c.warning},
        {"bad", c.bad},
        {"asleep", c.asleep},
        {"warningWash", c.washOf(Tone::Warning)},
        {"badWash", c.washOf(Tone::Bad)},
        {"asleepWash", c.washOf(Tone::Asleep)},
    };
    QFile file(":/theme.qss");
    const QStringList pieces = QString(file.open(QFile::ReadOnly) ? file.readAll() : "").split('@');
    QString sheet = pieces.front();
    for (const QString &piece : pieces.mid(1)) {
        const auto end =
            std::ranges::find_if_not(piece, [](QChar letter) { return letter.isLetter(); }) - piece.begin();
        sheet += tokens.value(piece.left(end)).name() + piece.mid(end);
    }
    return sheet;
}

QPalette paletteWith(const ThemeColours &c)
{
    QPalette palette(c.panel, c.page);
    for (const auto role : {QPalette::Window, QPalette::Base, QPalette::ToolTipBase})
        palette.setColor(role, c.page);
    for (const auto role : {QPalette::WindowText, QPalette::Text, QPalette::ButtonText, QPalette::ToolTipText,
                            QPalette::HighlightedText}) {
        palette.setColor(role, c.text);
        palette.setColor(QPalette::Disabled, role, c.faint);
    }
    palette.setColor(QPalette::AlternateBase, c.panel);
    palette.setColor(QPalette::Highlight, c.selection);
    palette.setColor(QPalette::Link, c.accent);
    palette.setColor(QPalette::PlaceholderText, c.muted);
    return palette;
}

} // namespace

QColor ThemeColours::of(Tone tone) const
{
    const std::array byTone = {text, muted, good, warning, bad, asleep, accent};
    return byTone.at(static_cast<size_t>(tone));
}

QColor ThemeColours::washOf(Tone tone) const
{
    const auto mix = [](int strong, int weak) { return weak + (strong - weak) * 13 / 100; };
    const QColor colour = of(tone);
    return {mix(colour.red(), page.red()), mix(colour.green(), page.green()), mix(colour.blue(), page.blue())};
}

Theme::Theme(Choice choice, QObject *parent)
    : QObject(parent)
    , m_choice(choice)
    , m_desktopIsDark(QApplication::palette().window().color().lightness() < 128)
{
    QApplication::setStyle("Fusion");
    // Each of Qt's file dialogs leaves new copies of its icons in this cache, which would grow to 10 MiB of pixels.
    QPixmapCache::setCacheLimit(2048);
    QFont font = QApplication::font();
    font.setFamilies({"Inter", font.family()});
    font.setPixelSize(13);
    // Shaping is most of the cost of painting text, and would draw an agent's "->" as an arrow.
    font.setStyleStrategy(QFont::PreferNoShaping);
    QApplication::setFont(font);
    apply();
    QTimer::singleShot(0, this, &Theme::askDesktop);
}

void Theme::choose(Choice choice)
{
    m_choice = choice;
    apply();
}

const ThemeColours &Theme::colours()
{
    return *currentColours;
}

QFont Theme::codeFont()
{
    QFont font = QFontDatabase::systemFont(QFontDatabase::FixedFont);
    font.setFamilies({"JetBrains Mono NL", "JetBrains Mono", font.family()});
    font.setPixelSize(12);
    // Ligatures would show "-->" as something that it is not.
    font.setStyleStrategy(QFont::PreferNoShaping);
    return font;
}

QIcon Theme::icon(const QString &name)
{
    // Tables ask for the same few icons at every painting. The application owns them, since they must go before it
    // does.
    struct Cache final : QObject
    {
        using QObject::QObject;
        QHash<QString, QIcon> icons;
    };
    static QPointer<Cache> cache;
    if (!cache)
        cache = new Cache(qApp);
    QIcon &icon = cache->icons[name];
    if (!icon.isNull())
        return icon;

    QSvgRenderer drawing(":/icons/" + name + ".svg");
    for (const int size : {16, 32, 64}) {
        QPixmap image(size, size);
        image.fill(Qt::transparent);
        QPainter painter(&image);
        drawing.render(&painter);
        painter.end();
        icon.addPixmap(image);
        icon.addPixmap(image, QIcon::Selected);
    }
    return icon;
}

void Theme::askDesktop()
{
    // Without an address, asking for the bus would try to launch one.
    if (qEnvironmentVariableIsEmpty("DBUS_SESSION_BUS_ADDRESS"))
        return;
    QDBusConnection bus = QDBusConnection::sessionBus();
    bus.connect({}, portalPath, portalSettings, "SettingChanged", this,
                SLOT(takeDesktopSetting(QString, QString, QDBusVariant)));

    QDBusMessage question = QDBusMessage::createMethodCall(portalService, portalPath, portalSettings, "Read");
    question << appearanceGroup << schemeKey;
    auto *watcher = new QDBusPendingCallWatcher(bus.asyncCall(question), this);
    connect(watcher, &QDBusPendingCallWatcher::finished, this, [this, watcher] {
        // Read wraps its answer twice.
        if (const QDBusPendingReply<QDBusVariant> reply = *watcher; reply.isValid())
            takeDesktopSetting(appearanceGroup, schemeKey, reply.value().variant().value<QDBusVariant>());
        watcher->deleteLater();
    });
}

void Theme::takeDesktopSetting(const QString &group, const QString &key, const QDBusVariant &value)
{
    constexpr unsigned prefersDark = 1;
    if (group != appearanceGroup || key != schemeKey)
        return;
    m_desktopIsDark = value.variant().toUInt() == prefersDark;
    apply();
}

void Theme::apply()
{
    const bool dark = m_choice == Choice::FollowDesktop ? m_desktopIsDark : m_choice == Choice::Dark;
    if (std::exchange(m_appliedDark, dark) == dark)
        return;
    currentColours = dark ? &darkColours : &lightColours;
    QApplication::setPalette(paletteWith(*currentColours));
    if (!qApp->styleSheet().isEmpty())
        styleWidgets();
}

void Theme::styleWidgets()
{
    qApp->setStyleSheet(styleSheetWith(*currentColours));
}

} // namespace sandpiper
