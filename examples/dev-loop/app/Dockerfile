FROM busybox
COPY hello /www/cgi-bin/index.cgi
USER 1000
CMD ["httpd", "-f", "-p", "8000", "-h", "/www"]
