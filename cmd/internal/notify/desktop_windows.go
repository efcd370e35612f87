package notify

import (
	"context"
	"os"
	"os/exec"
)

// show passes the words in variables, so that none is read as script. A toast needs a registered sender, and borrows PowerShell's.
func (n Notifier) show(_ context.Context, title, message string) error {
	const script = `$toasts = [Windows.UI.Notifications.ToastNotificationManager, Windows.UI.Notifications, ContentType = WindowsRuntime];` +
		`$xml = $toasts::GetTemplateContent('ToastText02'); $lines = $xml.GetElementsByTagName('text');` +
		`$lines.Item(0).InnerText = $env:GEMDECK_ALERT_TITLE; $lines.Item(1).InnerText = $env:GEMDECK_ALERT_MESSAGE;` +
		`$toasts::CreateToastNotifier('{1AC14E77-02E7-4E5D-B744-2EB1AE5198B7}\WindowsPowerShell\v1.0\powershell.exe').Show([Windows.UI.Notifications.ToastNotification]::new($xml))`
	cmd := exec.Command("powershell", "-NoProfile", "-NonInteractive", "-Command", script)
	cmd.Env = append(os.Environ(), "GEMDECK_ALERT_TITLE="+title, "GEMDECK_ALERT_MESSAGE="+message)
	return n.start(cmd, nil)
}
