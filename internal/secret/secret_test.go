package secret

import "testing"

func TestNamedNeedsAWholeWord(t *testing.T) {
	for name, want := range map[string]bool{
		"TOKEN": true, "API_KEY": true, "db_password": true, "MYSQL_PASSWD": true, "SECRET2": true,
		"npm_authToken": true, "APIKey": true, "x-api-key": true,
		"KEYBOARD": false, "MONKEY": false, "Monkey": false, "TOKENIZERS_PARALLELISM": false, "PWD": false, "": false,
	} {
		if got := Named(name); got != want {
			t.Errorf("%q: got %v, want %v", name, got, want)
		}
	}
}

func TestWhichValuesAreMasked(t *testing.T) {
	for value, masked := range map[string]bool{
		"abcd1234": true, "a=b=c=d=e": true, "two words": true, "/bPxRfiCY/K7MDENG/notARealKey": true,
		"abc1234": false, "keychains": false,
		"/etc/ssl/my.key": false, "/Users/Me/My Keys/": false, "/MyDisk/key.json": false, "~/.ssh/id_rsa": false, "../Keys/A": false,
		"certs/key.pem": false,
	} {
		want := value
		if masked {
			want = "[masked:A_KEY]"
		}
		if got := FromEnviron([]string{"PLAIN=" + value, "A_KEY=" + value}).Mask(value); got != want {
			t.Errorf("%q: got %q, want %q", value, got, want)
		}
	}
}

func TestMask(t *testing.T) {
	set := FromEnviron([]string{"A_KEY=12345678", "B_KEY=12345678-and-more", "PEM_KEY=first-line-1\r\n  second-line-2\n==\n"})
	for text, want := range map[string]string{
		"x12345678y12345678":              "x[masked:A_KEY]y[masked:A_KEY]",
		"12345678-and-more":               "[masked:B_KEY]",
		"first-line-1\nsecond-line-2\n==": "[masked:PEM_KEY]\n[masked:PEM_KEY]\n==",
	} {
		if got := set.Mask(text); got != want {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}
