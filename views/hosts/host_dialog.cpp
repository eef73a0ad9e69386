#include "views/hosts/host_dialog.h"

#include "views/common/host_colour.h"
#include "views/common/words.h"

#include <QCheckBox>
#include <QComboBox>
#include <QDir>

#include <algorithm>

namespace sandpiper {

HostDialog::HostDialog(LiveFleet &live, const std::optional<HostEntry> &edited, QWidget *parent)
    : FormDialog(edited ? tr("Edit host") : tr("Add a host"), tr("Save"), parent)
    , m_live(live)
    , m_kinds(Fleet::hostKinds())
    , m_editedName(edited ? edited->config.name : "")
    , m_known(makeChoice("known", tr("Hosts configured in other programs")))
    , m_kind(makeChoice("kind", tr("Kind of host")))
    , m_description(makeParagraph({}, "muted"))
    , m_name(makeField("name", tr("Name"), tr("Such as build-1")))
    , m_url(makeField("url", tr("Address")))
    , m_caution(makeParagraph())
    , m_token(new TokenFields("SANDBOXD_TOKEN", "pass sandboxd"))
    , m_colour(makeChoice("colour", tr("Colour that marks this host")))
    , m_readOnly(makeCheckBox("readOnly", tr("&Read-only: refuse every change on this host")))
    , m_checkpoints(makeCheckBox("checkpointsOnSight", tr("Take a check&point of each session when it is first seen")))
    , m_steps(new StepList)
    , m_suggesting(live.workers())
    , m_testing(live.workers())
    , m_saving(live.workers())
{
    setObjectName("hostDialog");
    m_checkpoints->setToolTip(tr("Copies the workspace to this computer, unless that would wake the session"));
    addField(tr("&Copy from"), m_known);
    addField(tr("&Kind"), m_kind);
    addField({}, m_description);
    addField(tr("&Name"), m_name);
    addField(tr("&Address"), m_url);
    addField({}, m_caution);
    addField(tr("Token"), m_token);
    m_caution->setObjectName("addressCaution");
    setTone(m_caution, Tone::Warning);
    setFieldVisible(m_caution, false);
    for (const HostKind &kind : m_kinds) {
        m_kind->addItem(shown(kind.title));
        for (const HostOption &option : kind.options) {
            if (m_options.contains(option.key))
                continue;
            m_options[option.key] = makeField(shown(option.key), shown(option.label), shown(option.hint));
            addField(shown(option.label), m_options[option.key]);
        }
    }
    m_colour->addItem(tr("None"), QString());
    for (const std::string &colour : hostColours)
        m_colour->addItem(hostSwatch(colour), titleOfColour(colour), QString::fromStdString(colour));
    m_colour->setToolTip(tr("Marks the host's sessions and pages, so that production stands out"));
    addField(tr("Co&lour"), m_colour);
    addField({}, m_readOnly);
    addField({}, m_checkpoints);
    addWideField(m_steps);
    setFieldVisible(m_known, false);

    if (edited && edited->saved) {
        QPushButton *remove = makeButton("removeHost", tr("Remove…"));
        connect(remove, &QPushButton::clicked, this, &HostDialog::askToRemove);
        addSideButton(remove);
    }
    QPushButton *tryIt = makeButton("testHost", tr("&Test"));
    addSideButton(tryIt);
    connect(tryIt, &QPushButton::clicked, this, &HostDialog::test);
    connect(m_kind, &QComboBox::currentIndexChanged, this, &HostDialog::showKind);
    connect(m_url, &QLineEdit::textChanged, this, &HostDialog::followAddress);

    if (edited)
        fill(edited->config);
    else
        offerSuggestions();
    showKind();
    m_name->setFocus();
}

HostDialog::~HostDialog()
{
    m_stepsMailbox.close();
}

void HostDialog::offerSuggestions()
{
    const auto offer = [this](const std::vector<FoundHost> &known) {
        for (const FoundHost &host : known)
            m_known->addItem(shown(host.source));
        m_known->setCurrentIndex(-1);
        m_known->setPlaceholderText(tr("Your SSH configuration, or Docker and Kubernetes contexts"));
        connect(m_known, &QComboBox::activated, this, [this, known](int chosen) { fill(known.at(chosen).config); });
        setFieldVisible(m_known, !known.empty());
        fitHeight();
    };
    m_suggesting.start({}, [&fleet = m_live.fleet()](const Call &) { return fleet.suggestions(); }, offer);
}

void HostDialog::fill(const HostConfig &config)
{
    m_name->setText(QString::fromStdString(config.name));
    m_url->setText(QString::fromStdString(config.url));
    m_readOnly->setChecked(config.readOnly);
    m_checkpoints->setChecked(config.autoCheckpoints);
    m_colour->setCurrentIndex(m_colour->findData(QString::fromStdString(config.colour)));
    m_token->fill(config);
    for (const auto &[key, field] : m_options)
        field->setText(QString::fromStdString(config.option(key)));
}

void HostDialog::followAddress()
{
    const std::string scheme = config().scheme();
    for (int kind = 0; kind < std::ssize(m_kinds); ++kind) {
        if (std::ranges::count(m_kinds[kind].schemes, scheme) > 0)
            m_kind->setCurrentIndex(kind);
    }
    const std::string caution = m_live.fleet().caution({"host", config().url});
    m_caution->setText("▲ " + shown(caution));
    setFieldVisible(m_caution, !caution.empty());
    // What a test said of another address no longer holds.
    forgetTest();
}

void HostDialog::showKind()
{
    const bool builtIn = m_editedName == localHostName;
    const HostKind &kind = m_kinds.at(m_kind->currentIndex());
    m_description->setText(builtIn ? tr("The built-in host: sandboxes on this computer, made with bubblewrap.")
                                   : shown(kind.description));
    m_url->setPlaceholderText(shown(kind.exampleUrl));
    for (QWidget *field : std::initializer_list<QWidget *>{m_kind, m_name, m_url})
        setFieldVisible(field, !builtIn);
    setFieldVisible(m_token, !builtIn && kind.takesToken);
    for (const auto &[key, field] : m_options)
        setFieldVisible(field, !builtIn && std::ranges::count(kind.options, key, &HostOption::key) > 0);
    fitHeight();
}

HostConfig HostDialog::config() const
{
    const auto typed = [](const QLineEdit *field) { return field->text().trimmed().toStdString(); };
    HostConfig config{typed(m_name), typed(m_url), m_readOnly->isChecked()};
    if (config.url.starts_with("~/"))
        config.url.replace(0, 1, QDir::homePath().toStdString());
    // A bare path is of the kind that has been chosen.
    for (const std::string &scheme : m_kinds.at(m_kind->currentIndex()).schemes) {
        if (config.url.starts_with('/') && (scheme == "unix" || scheme == "file"))
            config.url.insert(0, scheme + "://");
    }
    config.autoCheckpoints = m_checkpoints->isChecked();
    config.colour = m_colour->currentData().toString().toStdString();
    for (const auto &[key, field] : m_options) {
        if (isFieldVisible(field) && !typed(field).empty())
            config.options[key] = typed(field);
    }
    if (isFieldVisible(m_token))
        m_token->addTo(config);
    return config;
}

std::string HostDialog::typedToken() const
{
    return isFieldVisible(m_token) ? m_token->typedToken() : "";
}

void HostDialog::test()
{
    forgetTest();
    showOutcome(tr("Connecting…"), Tone::Muted);
    const StepSink showStep = [this, mailbox = m_stepsMailbox](const ConnectionStep &step) {
        mailbox.post([this, step] {
            m_steps->add(step);
            fitHeight();
        });
    };
    m_testing.startLong(
        {},
        [&fleet = m_live.fleet(), host = config(), token = typedToken(), showStep](const Call &call) {
            return fleet.test(host, call, token, showStep);
        },
        [this](const Result<std::string> &found) {
            if (found)
                showOutcome("✓ " + shown(*found), Tone::Good);
            else if (m_steps->shows(found.error()))
                showOutcome({}, Tone::Plain);
            else
                showOutcome("✕ " + shown(found.error()), Tone::Bad);
        });
}

void HostDialog::forgetTest()
{
    m_testing.cancel();
    std::exchange(m_stepsMailbox, {}).close();
    m_steps->clear();
    if (!m_saving.isRunning())
        showOutcome({}, Tone::Plain);
}

void HostDialog::submit()
{
    save(TokenPlace::Keychain);
}

void HostDialog::save(TokenPlace place)
{
    const auto token = typedToken().empty() ? std::nullopt : std::optional(NewToken{typedToken(), place});
    showBusy(tr("Saving…"));
    m_saving.startLong(
        {},
        [&fleet = m_live.fleet(), host = config(), replacing = m_editedName, token](const Call &call) {
            return fleet.saveHost(host, replacing, call, token);
        },
        [this, needsKeychain = token && place == TokenPlace::Keychain](const Result<void> &outcome) {
            if (needsKeychain && failedWith(outcome, ErrorKind::Unsupported)) {
                showOutcome({}, Tone::Plain);
                askToKeepTokenInFile(this, outcome.error(), m_live.fleet().tokensFile(),
                                     [this] { save(TokenPlace::File); });
                return;
            }
            if (!outcome) {
                showOutcome(shown(outcome.error()), Tone::Bad);
                return;
            }
            m_live.refresh();
            accept();
        });
}

void HostDialog::askToRemove()
{
    const auto remove = [this] {
        m_saving.start(
            {},
            [&fleet = m_live.fleet(), name = m_editedName](const Call &call) { return fleet.removeHost(name, call); },
            [this](const Result<void> &outcome) {
                m_live.refresh();
                if (outcome)
                    accept();
                else
                    showOutcome(shown(outcome.error()), Tone::Bad);
            });
    };
    askToConfirm(this, tr("Remove the saved host %1?").arg(shown(m_editedName)),
                 tr("Its sessions keep running and their activity stays in the journal."), tr("Remove"), remove);
}

} // namespace sandpiper
