def slugify(title, limit=20):
    words = []
    for word in title.lower().split():
        letters = "".join(ch for ch in word if ch.isalnum())
        if letters:
            words.append(letters)
    slug = "-".join(words)
    if len(slug) > limit:
        slug = slug[:limit].rstrip("-")
    return slug
